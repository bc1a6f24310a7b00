"""This package runs the code of Python, SQL and manual-entry nodes."""
