"""This package holds a workbook's content as immutable values, and pure functions that edit, merge and compile it."""
