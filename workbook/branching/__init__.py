"""This package creates, protects and merges the branches of a workbook's code and data."""
