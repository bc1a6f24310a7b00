"""This package gives SQLite and PostgreSQL one behaviour: one writer, snapshots, and the same order and search."""
