"""A no-code node is a list of steps, which compiles to Spark SQL."""
