"""This package reads and writes PostgreSQL."""
