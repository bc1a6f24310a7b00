"""These entries compute with dates."""

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.sql import guarded
from runtime.plans.trees import Tree

PARTS = {"Year": "year", "Quarter": "quarter", "Month": "month", "DayOfMonth": "day"}


@entry(*PARTS)
def _part_of_date(node: Tree, day: Term) -> str:
    far = f"{day} < DATE '0001-01-01' OR {day} > DATE '9999-12-31'"
    return guarded(f"{PARTS[node.kind]}({day})", unless=far, at="a year outside 1 to 9999")
