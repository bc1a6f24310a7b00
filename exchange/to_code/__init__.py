"""A workbook as a Python or Java project that runs without Flintbook."""
