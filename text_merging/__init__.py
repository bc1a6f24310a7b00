"""Comparing and merging texts by their lines."""
