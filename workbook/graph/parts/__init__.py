"""This package merges what one item holds, three ways: lines, rows, cells and steps.

A winner gets only the parts that clash. Both sides keep their other changes.
"""
