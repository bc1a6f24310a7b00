"""A test gives a node small tables, and compares what it makes of them with the rows that are expected."""
