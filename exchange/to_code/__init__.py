"""This package turns a workbook into a Python or Java project that runs without Flintbook."""
