"""This package starts, follows and ends a module's processes."""
