"""These entries compute with numbers."""

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.sql import raising
from runtime.accelerator.types import INTEGERS
from runtime.plans.trees import Tree

SIGNS = {"Add": "+", "Subtract": "-", "Multiply": "*"}
BY_WIDTH = ["tinyint", "smallint", "int", "bigint"]


@entry(*SIGNS, takes=INTEGERS)
def _integer_arithmetic(node: Tree, left: Term, right: Term) -> str:
    return raising(f"{left} {SIGNS[node.kind]} {right}")


@entry("Cast", takes=INTEGERS, gives=INTEGERS, inline=True)
def _integer_to_integer(node: Tree, value: Term) -> str:
    return value.sql if BY_WIDTH.index(value.type) <= BY_WIDTH.index(node.type) else raising(value.sql)
