"""Branches of a workbook's code and data: making them, protecting them and merging them."""
