import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbook import code
from workbook.code import CannotRewrite


def define(source, name="node"):
    namespace = {}
    exec(source, namespace)
    return namespace[name]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def node(b, a=1, *rest, c, **more): pass", ["b", "a", "c"]),
        ("def helper(x): pass\ndef node(a): pass", ["a"]),
        ("def first(x): pass\ndef second(y): pass", ["x"]),
        ("def node(old): pass\ndef node(a): pass", ["a"]),
        ("def node(a,  # one, (two\r\n  b=')'):\r\n    return a.(", ["a", "b"]),
        ('"""\ndef node(quoted): pass\n"""\n\f\n@decorated\ndef other(é):', ["é"]),
        ("class A:\n    def node(self): pass", None),
        ("def node(a, b\n    return a", None),
        ("def node(a b): pass", None),
        ("de node(a):\n    pass\ndef helper(x): pass", None),
        ("", None),
    ],
)
def test_references(source, expected):
    found = code.references("python", source, "node")
    assert (found if found is None else list(found)) == expected


@pytest.mark.parametrize(
    ("imports", "annotation", "expected"),
    [
        ("", "pd.DataFrame", "pandas"),
        ("", "'pandas.DataFrame'", "pandas"),
        ("", "pd.DataFrame | None", "pandas"),
        ("", "pyspark.sql.DataFrame", "spark"),
        ("", "DataFrame", None),
        ("", "list[pd.DataFrame]", None),
        ("from pandas import DataFrame", "DataFrame", "pandas"),
        ("from pyspark.sql import (\n  Row,\n  DataFrame as Frame,\n)", "Frame", "spark"),
        ("from pyspark.sql import *", "DataFrame", "spark"),
        ("import polars as pd", "pd.DataFrame", None),
        ("import pyspark.pandas as ps", "ps.DataFrame", None),
    ],
)
def test_annotations_set_input_types(imports, annotation, expected):
    function = f"def node(a: {annotation}):\n    broken("
    assert code.references("python", f"{imports}\n{function}", "node") == {"a": expected}
    assert code.references("python", function, "node", global_code=imports) == {"a": expected}


def test_only_a_contradicting_annotation_is_dropped():
    source = "def node(a: pd.DataFrame, b: 'pd.DataFrame' = None, c: int = 1): pass"
    assert code.set_input_type("python", source, "node", "a", "spark") == source.replace("a: pd.DataFrame", "a")
    assert "b=None, c" in code.set_input_type("python", source, "node", "b", "object")
    assert code.set_input_type("python", source, "node", "a", "pandas") == source
    assert code.set_input_type("python", source, "node", "c", "pandas") == source


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "new"),
        ("a", "a, new"),
        ("a, n=lambda x, y: 1", "a, new, n=lambda x, y: 1"),
        ("a, /", "a, /, new"),
        ("a=1, /", "a=1, /, *, new"),
        ("*rest, **more", "new, *rest, **more"),
        ("\r\n    a,  # first\r\n", "\r\n    a,  # first\r\n    new,\r\n"),
        ("\n    a  # first\n", "\n    a,  # first\n    new\n"),
        ("\n    a,\n    n=1,\n", "\n    a,\n    new,\n    n=1,\n"),
        ("a,\n         b", "a,\n         b,\n         new"),
    ],
)
def test_adding_and_removing_a_parameter_above_a_broken_body(before, after):
    template = "def node({}):  # note\n    return a.("
    assert code.add_input("python", template.format(before), "node", "new") == template.format(after)
    assert code.remove_input("python", template.format(after), "node", "new") == template.format(before)


@st.composite
def signatures(draw):
    parts = ["a", "b: int", "/", "c", "d=(1, 2)", draw(st.sampled_from(["*", "*rest"])), "e", "f=','", "**more"]
    gaps = st.sampled_from([", ", ",", ",\n  ", ",  # ),\n  ", "  # x\n  , "])
    listed = "".join(part + draw(gaps) for part in parts if draw(st.booleans()))
    return f"def node({listed}): pass"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(signatures())
def test_any_signature_stays_legal(source):
    names = code.references("python", source, "node")
    added = code.add_input("python", source, "node", "new")
    if names is None:
        assert added == source
        return
    assert set(code.references("python", added, "node")) == {*names, "new"}
    assert "new" not in [parameter.arg for parameter in ast.parse(added).body[0].args.posonlyargs]
    for name in names:
        removed = code.remove_input("python", source, "node", name)
        assert list(code.references("python", removed, "node")) == [other for other in names if other != name]
        assert removed.count("#") == source.count("#")


def test_renaming_an_input_follows_scopes_and_keeps_the_rest():
    template = (
        "old = 1\r\n"
        "def node( § , b=old):  # old é\r\n"
        "\f\n"
        "    text = f'''😀 old\n  {§!r} {§.old:{§}}''' + 'old'\n"
        "    § = g(old=§).old\n"
        "    def shadow(old=§): return old\n"
        "    def closure():\n"
        "        nonlocal §\n"
        "        del §\n"
        "    def outside():\n"
        "        global old\n"
        "        return old\n"
        "    return [old for old in §], [(§ := x) for x in b], lambda: §"
    )
    assert code.rename_input("python", template.replace("§", "old"), "node", "old", "new") == template.replace(
        "§", "new"
    )


@pytest.mark.parametrize("name", ["f", "r", "n"])
def test_names_that_look_like_string_syntax(name):
    template = "def node(§):\n    return f'{§!r}\\n', r'x'"
    assert code.rename_input("python", template.replace("§", name), "node", name, "new") == template.replace("§", "new")


@pytest.mark.parametrize(
    "body",
    [
        "new = 1; return old",
        "return new(old)",
        "return [old for new in range(3)]",
        "return lambda new: old",
        "import old",
        "return locals()['old']",
        "return other.query('id in @old.id')",
        "return node(old=1)",
        "return old.(",
    ],
)
def test_a_rename_that_would_change_the_meaning_is_refused(body):
    with pytest.raises(CannotRewrite):
        code.rename_input("python", f"def node(old):\n    {body}\n", "node", "old", "new")


def test_renaming_the_function():
    source = "def old(n):\n    return old(n - 1) + n.old\ndef helper(old): return old\n"
    assert code.rename_self("python", source, "old", "new") == source.replace("old(n", "new(n")
    local = "def old(a):\n    old = a\n    return old"
    assert code.rename_self("python", local, "old", "a") == local.replace("def old", "def a")
    for clash in ("def old(a): return sum(a)", "def first(a): pass\ndef sum(): pass"):
        with pytest.raises(CannotRewrite):
            code.rename_self("python", clash, "old", "sum")


names = st.sampled_from(["a", "b", "c"])
expressions = st.recursive(
    names,
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["({1}, {2})", "[{1} for {0} in [{2}]]", "(lambda {0}: {1})({2})", "(lambda {0}={2}: {1})()"]),
        names,
        inner,
        inner,
    ),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(expressions, st.sampled_from(["b", "c", "fresh"]))
def test_a_renamed_function_computes_the_same(expression, new):
    source = f"b, c = 'B', 'C'\ndef node(a):\n    return {expression}\n"
    try:
        renamed = code.rename_input("python", source, "node", "a", new)
    except CannotRewrite:
        assert new != "fresh"
    else:
        assert define(renamed)(**{new: "A"}) == define(source)(a="A")


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("flights = flights.limit(n=limit)", {"flights", "limit"}),
        ("x = 1\nx + y.z", {"y"}),
        ("total += 1", {"total"}),
        ("[row for row in rows]\nfor i in items: i", {"rows", "items"}),
        ("import os\ndef f(a): return a, os, b", {"b"}),
        ("  f'{flights}'", {"flights"}),
        ("flights.(", set()),
    ],
)
def test_mentioned_names(command, expected):
    assert code.mentioned_names("python", command) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("a + 1  # more", 3),
        ("é = 'é'; (é *\n a)", "éé"),
        ("b = a * 2\r\nc = b + 1\r\n# done", 5),
        ("text = '''x\n  y\n'''", "x\n  y\n"),
        ("f'''x\n{a}''' + 'p\\\nq'", "x\n2pq"),
        ("from math import *\nfloor(a / 4)", 0),
        ("table = {}\nother = 1\ntable['x'] = a", {"x": 2}),
        ("if a:\n\tb = 7\n\f\n\fimport os", 7),
        ("import os", None),
        ("", None),
    ],
)
def test_a_command_becomes_a_node_that_returns_its_value(command, expected):
    assert define(code.command_to_node("python", command, "node", ["a"]))(a=2) == expected


def test_starter_returns_its_first_input():
    assert define(code.starter("python", "node", ["a", "b"]))(a=1, b=2) == 1


@pytest.mark.parametrize("name", ["", "1a", "a b", "é", "a\n", "class", "None", "spark", "a" * 129])
def test_bad_names(name):
    assert code.check_name(name)


@pytest.mark.parametrize("name", ["_", "Flights_2", "select", "match", "a" * 128])
def test_good_names(name):
    assert code.check_name(name) is None
