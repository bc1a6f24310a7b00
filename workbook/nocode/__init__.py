"""No-code nodes: a recipe of steps, which compiles to Spark SQL."""
