"""Everything that moves records: formats, files, Kafka and the command line."""
