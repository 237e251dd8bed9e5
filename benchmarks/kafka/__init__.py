"""Speed from topic to topic, on a real broker."""
