"""In the Python console, a node's name stands for the node until a command makes it a variable of its own."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd


class ConsoleVariables:
    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names
        self._own: set[str] = set()

    @contextmanager
    def offering(self, nodes: Mapping[str, Any]) -> Iterator[None]:
        """Offers the nodes as variables for the duration of one command."""
        for name in sorted(self._own & nodes.keys()):
            print(f"[{name} is your variable, and not the node. “del {name}” brings the node back.]", file=sys.stderr)
        offered = {name: value for name, value in nodes.items() if name not in self._own}
        self._names.update(offered)
        before = dict(self._names)
        tables = {name: value.copy() for name, value in offered.items() if isinstance(value, pd.DataFrame)}
        try:
            yield
        finally:
            self._own |= {
                name for name, value in self._names.items() if name not in before or before[name] is not value
            }
            self._own |= {name for name, table in tables.items() if not table.equals(offered[name])}
            self._own &= self._names.keys()
