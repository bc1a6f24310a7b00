"""Runs an exported pipeline. The export carries this package and all that it imports."""
