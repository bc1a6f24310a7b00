"""What runs inside a Spark module. Imports no Django."""
