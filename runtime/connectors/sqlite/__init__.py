"""This package reads and writes a SQLite file on the server."""
