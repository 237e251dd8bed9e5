"""From the rows of a table to records, whatever format held them."""
