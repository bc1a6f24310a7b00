"""A value has a type, a text and a place in an order. The server, a test and an exported project share these rules."""
