"""Two edits to one manual entry, as it is typed in and between branches."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common.errors import Conflict
from tests.workbook.local import EDITS
from workbook.graph.edits.draft import Draft
from workbook.graph.merge import Resolution
from workbook.graph.model import Graph, Node
from workbook.graph.reconcile import reconcile


def written(names, rows):
    """As the grid writes it. A column in upper case holds integers."""
    columns = [{"name": name.lower(), "type": "int" if name.isupper() else "string"} for name in names]
    parts = (",".join("\n" + json.dumps(each, separators=(",", ":")) for each in part) for part in (columns, rows))
    return '{{"columns": [{}\n],\n"rows": [{}\n]}}\n'.format(*parts)


def sheet(words):
    """The names of the columns, and then the rows, with a letter for each cell and a dot for an empty one."""
    names, *rows = words.split()
    return written(names, [[None if cell == "." else cell for cell in row] for row in rows])


def graph(text):
    return Graph([Node(id="t", name="t", kind="table", code=text)])


def between_branches(base, ours, theirs):
    """The outcome, or one for each side that may win."""
    sides = [graph(text) for text in (base, ours, theirs)]
    keys = [clash.key for clash in reconcile(*sides, {})[1]]
    choices = [{key: Resolution(side=side) for key in keys} for side in ("ours", "theirs")[: 1 + bool(keys)]]
    return [reconcile(*sides, choice)[0].nodes["t"].code for choice in choices]


def while_typing(base, ours, theirs):
    draft = Draft(graph(ours), graph(ours), graph(ours))
    try:
        EDITS.validate_python([{"op": "set_text", "id": "t", "text": theirs, "base": base}])[0].apply(draft)
    except Conflict as conflict:
        return conflict.extra.get("outcomes")
    return [draft.graph.nodes["t"].code]


CASES = {
    "last row edited, row appended": ("xy 1a 2b", "xy 1a 2B", "xy 1a 2b 3c", "xy 1a 2B 3c"),
    "all rows removed, row inserted": ("xy 1a 2b", "xy", "xy 3c 1a 2b", "xy 3c"),
    "two cells of one row": ("xy 1a", "xy 7a", "xy 1B", "xy 7B"),
    "both append": ("xy 1a", "xy 1a 2b", "xy 1a 3c", "xy 1a 2b 3c"),
    "both append the same": ("xy 1a 2b", "xy 7a 2b 3c", "xy 1a 2b 3c", "xy 7a 2b 3c"),
    "blank rows in two places": ("x 1 2", "x . 1 2", "x 1 . 2", "x . 1 . 2"),
    "equal rows": ("xy .. .. .. ..", "xy a. .. .. b.", "xy .. .c .. ..", "xy a. .c .. b."),
    "row inserted above an edited one": ("xy 1a", "xy 9z 1B", "xy 7a", "xy 9z 7B"),
    "column added, row appended": ("x 1 2", "xy 1a 2b", "x 7 2 3", "xy 7a 2b 3."),
    "column added, row removed": ("x 1 2", "xy 1a 2b", "x 2", "xy 2b"),
    "column removed, row appended": ("xy 1a", "y a", "xy 1B 2c", "y B c"),
    "column renamed and retyped": ("xy 1a", "zy 1a", "Xy 2a", "Zy 2a"),
    "column renamed beside a removed one": ("xy 1a 2b", "z a b", "xy 1a 2C", "z a C"),
    "columns and rows reordered": ("xy 1a 2b", "yx b2 a1", "xy 1A 2b", "yx b2 A1"),
    "one cell": ("xy 1a 2b", "xy 7A 2b", "xy 8a 2B", "xy 7A 2B", "xy 8A 2B"),
    "row removed and edited": ("xy 1a 2b", "xy 2B", "xy 1A 2b 3c", "xy 2B 3c", "xy 1A 2B 3c"),
    "column removed and edited": ("xy 1a 2b", "x 7 2", "xy 1a 2B", "x 7 2", "xy 7a 2B"),
    "column renamed twice": ("xy 1a", "py 1A", "qy 2a", "py 2A", "qy 2A"),
}


@pytest.mark.parametrize("merge", [between_branches, while_typing])
@pytest.mark.parametrize("case", CASES)
def test_a_manual_entry_merges_by_row_and_cell(merge, case):
    base, ours, theirs, *expected = map(sheet, CASES[case])
    assert merge(base, ours, theirs) == expected


def test_rows_are_told_apart_in_a_long_table_in_which_all_changed():
    rows = [[str(number), "old", None] for number in range(3000)]
    ours = [["top", None, None]] + [[number, "new", None] for number, _, _ in rows]
    theirs = [[number, old, f"n{number}"] for number, old, _ in rows[1:]] + [["end", None, None]]
    expected = [ours[0]] + [[number, "new", note] for number, _, note in theirs[:-1]] + [theirs[-1]]
    assert between_branches(*(written("xyz", side) for side in (rows, ours, theirs)))[1] == written("xyz", expected)


def test_tables_that_are_too_long_together_are_a_choice():
    ours, theirs = (written("x", [[f"{side}{number}"] for number in range(2600)]) for side in "ab")
    assert while_typing(sheet("x"), ours, theirs) == [ours, theirs]


# What one side does to a row: the cells that it edits, or None to remove it.
CHANGES = st.one_of(st.none(), st.sets(st.sampled_from([2, 3])))


@settings(max_examples=150)
@given(st.lists(st.tuples(CHANGES, CHANGES), max_size=5), st.sets(st.integers(0, 1)))
def test_whoever_wins_every_change_that_did_not_clash_survives(plan, appending):
    def table(*sides):
        """With the changes of these sides. The first wins."""
        rows = []
        for number, changes in enumerate(plan):
            made = [changes[side] for side in sides if changes[side] != set()]
            if not made or made[0] is not None:
                marks = [next((str(s) for s in sides if at in (changes[s] or ())), "") for at in range(4)]
                rows.append([f"{number}.{at} {mark}" for at, mark in enumerate(marks)])
        adders = sorted(appending & {*sides}) if plan[-1:] == [(set(), set())] else []
        return written("wxyz", rows + [[f"new {side}"] * 4 for side in adders])

    expected = list(dict.fromkeys([table(0, 1), table(1, 0)]))
    assert between_branches(table(), table(0), table(1)) == while_typing(table(), table(0), table(1)) == expected


TABLES = st.lists(st.sampled_from("xyzX"), max_size=3).flatmap(
    lambda names: st.lists(st.tuples(*[st.sampled_from([None, "1", "2"])] * len(names)), max_size=4).map(
        lambda rows: written(names, rows)
    )
)


@settings(max_examples=150)
@given(TABLES, TABLES, TABLES)
def test_any_two_edits_give_a_table(base, ours, theirs):
    for text in between_branches(base, ours, theirs):
        table = json.loads(text)
        assert all(len(row) == len(table["columns"]) for row in table["rows"])
    assert json.loads(between_branches(base, base + " ", theirs)[0]) == json.loads(theirs)
