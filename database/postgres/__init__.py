"""This PostgreSQL backend keeps the promises of SQLite, on which the rest of the code counts."""
