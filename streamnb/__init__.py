"""An online naive Bayes classifier for Kafka."""
