"""Each file here adds operators of Spark's optimised plans to the allow-list."""

from runtime.accelerator.operators import grouping, joins, rows, scans, unions, windows

__all__ = ["grouping", "joins", "rows", "scans", "unions", "windows"]
