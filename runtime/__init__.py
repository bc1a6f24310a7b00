"""The runtime is the code that runs inside a Spark module. It imports no Django."""
