"""Whatever is typed, the only exception is CannotRewrite."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbook import code
from workbook.code.problems import problems
from workbook.code.text import NEWLINE

WHOLE = {
    "python": "def node(a: pd.DataFrame, *, b=1):\n    c = [f'{a} {x}' for x in b]\n    return c, d\n",
    "sql": "WITH t AS (SELECT a.x, 'y' AS y FROM a)\nSELECT t.*, count(z) FROM t JOIN (SELECT * FROM b) q ON q.x = t.x",
    "r": "node <- function(a, b = 1) {\n  lapply(a$x, function(y) paste('a', y))\n}\n",
}
SCRAPS = [*"()[]{}'\"`,.:;*/\\#=\n\r\f\0\ud800 é😀", "", '"""', "--", "/*", " a ", " lambda ", " FROM ", " AS "]


def exercise(language, source):
    names = code.references(language, source, "node")
    added = code.add_input(language, source, "node", "extra")
    if names is not None and language != "sql":
        assert "extra" in code.references(language, added, "node")
    code.remove_input(language, source, "node", "a")
    code.set_input_type(language, source, "node", "a", "spark")
    code.mentioned_names(language, source)
    code.command_to_node(language, source, "node", ["a"])
    with suppress(code.CannotRewrite):
        assert code.rename_self(language, source, "node", "zq").replace("zq", "node") == source
    with suppress(code.CannotRewrite):
        assert code.rename_input(language, source, "node", "a", "zq").replace("zq", "a") == source
    for problem in problems(language, source, "node", source, {"a": ["x"], "b": ["x"]}):
        assert (1, 0) <= (problem.line, problem.column) <= (problem.end_line, problem.end_column)
        assert problem.end_line <= len(NEWLINE.split(source))


@pytest.mark.parametrize("language", WHOLE)
@settings(derandomize=True, deadline=None, max_examples=250)
@given(st.lists(st.tuples(st.integers(0, 110), st.integers(0, 6), st.sampled_from(SCRAPS)), max_size=3))
def test_mistyped_code(language, typos):
    source = WHOLE[language]
    for position, length, scrap in typos:
        source = source[:position] + scrap + source[position + length :]
    exercise(language, source)


@pytest.mark.parametrize("language", WHOLE)
def test_half_typed_code(language):
    for length in range(len(WHOLE[language])):
        exercise(language, WHOLE[language][:length])


@pytest.mark.parametrize(
    "deep", ["(" * 3000 + "a" + ")" * 3000, "a" + ".f()" * 600, "a" + " + a" * 5000, "- " * 9000 + "a"], ids=len
)
def test_deep_nesting(deep):
    exercise("python", f"def node(a):\n    return {deep}")
    exercise("python", f"def node(a: {deep}): pass")
    exercise("sql", f"SELECT {deep} FROM a")
    exercise("r", f"node <- function(a) {deep}")
