"""The three-way merge of what one item holds: lines, rows, cells and steps.

A winner gets only the parts that clash. Both sides keep their other changes.
"""
