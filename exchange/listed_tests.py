"""A node's tests are listed under `tests` in flintbook.yml, with each row as a mapping."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml
from pydantic import ValidationError

from builds.specs import digest
from common.validation import explain
from workbook.testing.model import TESTS, NodeTest, NodeTests, Rows

TEXT, NULL = "tag:yaml.org,2002:str", "tag:yaml.org,2002:null"
KEYS = ("name", "inputs", "expected")
# JSON writes these values without quotes.
_BARE = re.compile(r"true|false|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")


class Malformed(ValueError):
    """The message says what is wrong with the tests."""


def keep_cells_as_written(document: yaml.Node) -> None:
    """Makes each cell text. YAML's own types would round a decimal, and read 010 as 8 and `no` as false."""
    for test in _tests(document):
        for key, value in _pairs(test):
            if key.value == "name":
                value.tag = TEXT if isinstance(value, yaml.ScalarNode) else value.tag
        for table in _tables(test):
            for row in (row for row in table.value if isinstance(row, yaml.MappingNode)):
                row.value = [(_as_text(name), cell if cell.tag == NULL else _as_text(cell)) for name, cell in row.value]


def write_rows_on_one_line(document: yaml.Node, resolver: yaml.resolver.BaseResolver) -> None:
    """Numbers and booleans lose their quotes, since they are read back as written."""
    for row in (row for test in _tests(document) for table in _tables(test) for row in table.value):
        row.flow_style = True
        for _, cell in row.value:
            if _BARE.fullmatch(cell.value):
                cell.tag = resolver.resolve(yaml.ScalarNode, cell.value, (True, False))


def listed(tests: NodeTests) -> list[dict[str, object]]:
    def rows(table: Rows) -> list[dict[str, str | None]]:
        return [dict(zip(table.columns, row, strict=True)) for row in table.rows]

    def entry(test: NodeTest) -> dict[str, object]:
        inputs, expected = ({name: rows(it) for name, it in side.items()} for side in (test.inputs, test.expected))
        fields = {"name": test.name, "inputs": inputs, "expected": expected[""] if [*expected] == [""] else expected}
        return {key: value for key, value in fields.items() if value != {}}

    return list(map(entry, tests))


def read(entries: object, present: NodeTests) -> NodeTests:
    """A test keeps the id that the node's test of its name has, so that merges and verdicts still know it."""
    if not isinstance(entries, list | None) or not all(isinstance(entry, dict) for entry in entries or ()):
        raise Malformed("It must be a list of tests, each with a name, inputs and expected rows.")
    tests, seen = [], Counter[str]()
    try:
        for number, entry in enumerate(entries or (), 1):
            name = entry.get("name") or f"test {number}"
            if unknown := [key for key in entry if key not in KEYS]:
                raise Malformed(f"The test “{name}” has the unknown field {unknown[0]}.")
            namesakes = [test for test in present if test.name == name]
            earlier = seen[str(name)]
            seen[str(name)] += 1
            tests.append(_test(entry, name, earlier, namesakes[earlier] if earlier < len(namesakes) else None, present))
        return TESTS.validate_python(tests)
    except ValidationError as error:
        raise Malformed(explain(error.errors())) from None


def _test(entry: Mapping[str, Any], name: str, earlier: int, old: NodeTest | None, present: NodeTests) -> NodeTest:
    inputs, expected = entry.get("inputs") or {}, entry.get("expected")
    expected = {} if expected is None else {"": expected} if isinstance(expected, list) else expected
    if not (isinstance(inputs, dict) and isinstance(expected, dict)):
        raise Malformed(f"The test “{name}” needs a list of rows under each input's name, and rows that it expects.")
    # A renamed test has kept the id of its first name.
    ids = (digest(name, earlier, attempt)[:12] for attempt in range(len(present) + 1))
    return NodeTest(
        id=old.id if old else next(each for each in ids if all(test.id != each for test in present)),
        name=name,
        inputs={key: _table(rows, name, old.inputs.get(key) if old else None) for key, rows in inputs.items()},
        expected={key: _table(rows, name, old.expected.get(key) if old else None) for key, rows in expected.items()},
    )


def _table(rows: object, test: str, old: Rows | None) -> Rows:
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise Malformed(f"A table of the test “{test}” must be a list of rows, such as [{{id: 1}}] or [].")
    # An empty list has no place for the columns that the grid shows.
    if old and not (rows or old.rows):
        return old
    columns = tuple(dict.fromkeys(name for row in rows for name in row))
    return Rows(columns=columns, rows=tuple(tuple(map(row.get, columns)) for row in rows))


def _pairs(node: yaml.Node) -> Sequence[tuple[yaml.Node, yaml.Node]]:
    return node.value if isinstance(node, yaml.MappingNode) else ()


def _under(node: yaml.Node, *keys: str) -> list[yaml.Node]:
    return [value for key, value in _pairs(node) if key.value in keys]


def _tests(document: yaml.Node) -> Iterator[yaml.Node]:
    for entry in (entry for nodes in _under(document, "nodes") for _, entry in _pairs(nodes)):
        for tests in _under(entry, "tests"):
            yield from tests.value if isinstance(tests, yaml.SequenceNode) else ()


def _tables(test: yaml.Node) -> Iterator[yaml.SequenceNode]:
    for side in _under(test, "inputs", "expected"):
        for name, _ in _pairs(side):
            name.tag = TEXT if isinstance(name, yaml.ScalarNode) else name.tag
        yield from (each for each in (side, *(rows for _, rows in _pairs(side))) if isinstance(each, yaml.SequenceNode))


def _as_text(node: yaml.Node) -> yaml.ScalarNode:
    return yaml.ScalarNode(TEXT, node.value if isinstance(node, yaml.ScalarNode) else _as_json(node))


def _as_json(node: yaml.Node) -> str:
    """Writes a nested value as the grid shows it."""
    if isinstance(node, yaml.SequenceNode):
        return f"[{', '.join(map(_as_json, node.value))}]"
    if isinstance(node, yaml.MappingNode):
        pairs = (f"{json.dumps(_as_text(key).value, ensure_ascii=False)}: {_as_json(it)}" for key, it in node.value)
        return f"{{{', '.join(pairs)}}}"
    is_bare = not getattr(node, "style", None) and _BARE.fullmatch(node.value)
    return "null" if node.tag == NULL else node.value if is_bare else json.dumps(node.value, ensure_ascii=False)
