"""The packages, Spark settings and memory that a module has."""
