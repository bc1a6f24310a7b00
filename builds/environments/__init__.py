"""An environment sets the packages, Spark settings and memory that a module has."""
