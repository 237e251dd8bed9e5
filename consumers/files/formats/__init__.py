"""From bytes to records, or to the rows of a table: a reader for each format."""
