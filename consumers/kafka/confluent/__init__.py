"""The interface on confluent-kafka, which wraps librdkafka."""
