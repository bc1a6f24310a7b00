"""This package runs an exported pipeline. The export carries it and all that it imports."""
