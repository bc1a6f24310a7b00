"""This entry writes a row as text, by which the steps of a no-code node break ties."""

from dataclasses import replace

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.entries.logic import STRUCTS
from runtime.accelerator.sql import let
from runtime.accelerator.translation import unlisted
from runtime.accelerator.translator import Translator
from runtime.accelerator.types import STORED, TEXT, family
from runtime.plans.trees import Tree


@entry("Cast", takes=STRUCTS, gives=TEXT)
def _row_to_text(node: Tree, row: Term) -> str:
    fields = row.node.children[1::2]
    if row.node.kind != "CreateNamedStruct" or not fields or any(family(each.type) not in STORED for each in fields):
        raise unlisted("a cast from this struct to string")
    texts = (
        let(f"coalesce({_as_text(node, field, 'field')}, 'null')", field=f"struct_extract({row}, 'f{at}')")
        for at, field in enumerate(fields)
    )
    return f"'{{' || concat_ws(', ', {', '.join(texts)}) || '}}'"


def _as_text(cast: Tree, field: Tree, name: str) -> str:
    """Spark writes each field as a cast of that field alone would."""
    if field.type in TEXT:
        return name
    translator = Translator(str)
    translator.computed[field] = name
    return translator.term(replace(cast, children=[field]), {}).sql
