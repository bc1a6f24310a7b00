"""One table says what each kind of node is and does. Other code asks `node.traits`, and compares no names.

How a language's code is read and rewritten is in `workbook.code`, and how it runs is in `runtime`.
"""

import json
from dataclasses import dataclass
from typing import Literal

from runtime.protocol import Language

NodeKind = Literal["python", "sql", "r", "nocode", "table", "import", "output"]


@dataclass(frozen=True)
class Traits:
    label: str
    # The node is a step of this language in a job. An import or an output has none.
    runs_as: Language | None
    # The user types the node's logic, which a template can also write.
    has_code: bool = False
    # The code defines a function whose parameters are the inputs. Each has a type, and global code runs first.
    is_function: bool = False
    # The code may name an input in any letter case.
    ignores_case: bool = False
    # The node's logic is a list of steps, which compiles to SQL.
    has_steps: bool = False
    # The node's `code` is a table of typed-in cells, as JSON.
    has_cells: bool = False
    # The node stands for a dataset from elsewhere.
    is_import: bool = False
    # The node is one of the tables that its only parent returns, and is always saved.
    is_output: bool = False
    # A new node's `code` is this, unless its language writes a starter.
    blank: str = ""

    @property
    def is_query(self) -> bool:
        """A query reads its inputs as Spark tables, and may have one that it does not name."""
        return self.runs_as == "sql"

    @property
    def takes_inputs(self) -> bool:
        return self.has_code or self.has_steps

    @property
    def has_form(self) -> bool:
        """The logic is edited in a form or a grid, so it can't be blended with typed code."""
        return self.has_steps or self.has_cells


_BLANK_TABLE = json.dumps({"columns": [{"name": "column_1", "type": "string"}], "rows": []})

KINDS: dict[NodeKind, Traits] = {
    "python": Traits("Python", "python", has_code=True, is_function=True),
    "sql": Traits("SQL", "sql", has_code=True, ignores_case=True),
    "r": Traits("R", "r", has_code=True, is_function=True),
    "nocode": Traits("No-code", "sql", has_steps=True),
    "table": Traits("Manual entry", "table", has_cells=True, blank=_BLANK_TABLE),
    "import": Traits("Dataset", None, is_import=True),
    "output": Traits("Output", None, is_output=True),
}
