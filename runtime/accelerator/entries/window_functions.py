"""These entries are the functions that only a window has."""

from runtime.accelerator.allow_list import WINDOW_FUNCTIONS as entry
from runtime.plans.trees import Tree


@entry("RowNumber")
def _row_number(_: Tree) -> str:
    return "row_number()"
