"""A workbook's content as immutable values, and the pure functions that edit, merge and compile it."""
