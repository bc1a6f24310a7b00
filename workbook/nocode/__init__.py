"""No-code nodes: a list of steps, which compiles to Spark SQL."""
