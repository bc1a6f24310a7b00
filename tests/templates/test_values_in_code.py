"""Whatever a value holds, each language reads it back as that value, and as nothing else."""

import ast
import math
import os
import random
import subprocess

import pytest
import sqlglot
from hypothesis import given
from hypothesis import strategies as st
from sqlglot import exp

from common.errors import Refused
from workbook.templating import literals, rendering
from workbook.templating.builtin import BUILT_IN
from workbook.templating.definition import TemplateContent, TemplateParameter

PIECES = [
    *"'\"`\\\n\r\t{}$#%;, \x1b\x85\u2028\u202e\ufeffé😀\U000e0001ua0",
    "${env:HOME}",
    "{{{v}}}",
    "--",
    "/*",
    "NULL",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(min_codepoint=1, codec="utf-8"), max_size=12).map("".join)
FORMS = {"python": "def step():\n    return %s\n", "sql": "SELECT %s", "r": "step <- function() %s\n"}


def template(language, code, type="text", **fields):
    steps = [{"name": "step", "language": language, "code": code}]
    content = TemplateContent(parameters=[{"name": "v", "type": type, **fields}], steps=steps)
    rendering.check(content)
    return content


def render(language, type, value, expression="{{{v}}}", **fields):
    content = template(language, FORMS[language] % expression, type, **fields)
    return rendering.render(content.steps[0], content.parameters, {"v": value}, "step", ())


def in_python(code):
    names = {}
    exec(code, names)
    return names["step"]()


def in_sql(code):
    assert "${" not in code
    [query] = sqlglot.parse(code, "spark")
    return query.expressions


def sql_string(literal):
    assert isinstance(literal, exp.Literal) and literal.is_string
    return literal.this


@given(st.lists(TEXTS, max_size=3).map(tuple))
def test_python_reads_texts_back(texts):
    assert ast.literal_eval(ast.parse(render("python", "list", texts)).body[0].body[0].value) == list(texts)


@given(st.lists(TEXTS, min_size=1, max_size=3).map(tuple))
def test_sql_reads_texts_back(texts):
    assert tuple(map(sql_string, in_sql(render("sql", "list", texts)))) == texts


@given(TEXTS.filter(bool))
def test_sql_reads_a_column_back(name):
    [found] = in_sql(render("sql", "column", name))
    if isinstance(found, exp.Anonymous):
        assert found.name == "IDENTIFIER"
        [found] = sqlglot.parse_one("SELECT " + sql_string(found.expressions[0]), "spark").expressions
    assert isinstance(found, exp.Column) and [part.name for part in found.parts] == [name]


@given(st.integers(-(2**63), 2**63) | st.floats(-1e15, 1e15).map(lambda number: float(f"{number:.9e}")))
def test_a_number_stays_one_operand(number):
    text = str(number) if isinstance(number, int) else f"{number:.9e}"
    assert in_python(render("python", "number", text, "1-{{{v}}}**2")) == 1 - number**2
    [difference] = in_sql(render("sql", "number", text, "1-{{{v}}}"))
    assert isinstance(difference, exp.Sub) and float(difference.expression.unnest().sql()) == float(number)


def test_r_reads_texts_columns_and_numbers_back(tmp_path):
    chance = random.Random(1)
    texts = ["if", *("".join(chance.choices(PIECES, k=chance.randint(1, 10))) for _ in range(150))]
    show = '\ncat(paste(charToRaw(step()), collapse = ""), "\\n")\n'
    script = [render("r", "text", text) + show for text in texts]
    script += [render("r", "column", text, "as.character(quote({{{v}}}))", unquoted=True) + show for text in texts]
    numbers = {"-3": "-8", "007": "-48", "NaN": "NaN", "-Infinity": "-Inf"}
    script += [render("r", "number", text, "as.character(1-{{{v}}}^2)") + show for text in numbers]
    script += [
        render("r", "numbers", (), "class({{{v}}})") + show,
        render("r", "boolean", True, "class({{{v}}})") + show,
    ]
    (tmp_path / "values.R").write_text("".join(script))
    printed = subprocess.check_output(["Rscript", tmp_path / "values.R"], env=os.environ | {"LC_ALL": "C.UTF-8"})
    read = [bytes.fromhex(line).decode() for line in printed.decode().split()]
    assert read == [*texts, *texts, *numbers.values(), "numeric", "logical"]


def test_special_values_and_close_neighbours():
    assert math.isnan(in_python(render("python", "number", "NaN")))
    assert in_python(render("python", "number", "007", "{{{v}}}.real")) == 7
    assert in_python(render("python", "boolean", False, "1 if{{{v}}}else 2")) == 2
    assert render("sql", "number", "-Infinity") == "SELECT CAST('-Infinity' AS DOUBLE)"
    assert render("sql", "columns", ("from", "a.b")) == "SELECT `from`, `a.b`"
    assert render("sql", "text", "\\", "r{{{v}}}") == "SELECT r '\\\\'"
    assert render("sql", "text", "a", "{{{v}}}{{{v}}}") == "SELECT 'a'  'a'"
    assert render("sql", "select", "DESC", "1 ORDER BY 1 {{{v}}}", options=["DESC"], unquoted=True).endswith("1 DESC")
    assert in_python(render("python", "text", "a", '{{{v}}} + f"{{{len}}}"[0]')) == "a{"


@pytest.mark.parametrize(
    ("language", "expression", "reason"),
    [
        ("python", '"a {{{v}}}"', "line 2: {{{v}}} is inside a string"),
        ("python", '"""\n{{{v}}}"""', "inside a string"),
        ("python", 'f"{ {{{v}}} }"', "inside a string"),
        ("python", "1 # {{{v}}}", "or a comment"),
        ("python", "spark.{{{v}}}", "only where a value can"),
        ("python", "{{{other}}}", "names no parameter"),
        ("sql", "'it\\'s {{{v}}}'", "inside a string"),
        ("sql", "`{{{v}}}`", "a quoted name"),
        ("sql", "1 -- {{{v}}}", "or a comment"),
        ("sql", "/*+ {{{v}}} */ 1", "or a comment"),
        ("sql", "1 /* a /* b */ {{{v}}} */", "nested comment"),
        ("sql", "1 -- a \\\n{{{v}}}", "ends in a backslash"),
        ("r", "r'-({{{v}}})-'", "inside a string"),
        ("r", 'r"(a]" {{{v}}} )"', "raw string"),
        ("r", "`a\\` {{{v}}} `", "escaped backtick"),
        ("r", "1 %{{{v}}}% 2", "inside a string"),
    ],
)
def test_a_placeholder_outside_code_is_refused_on_saving(language, expression, reason):
    with pytest.raises(Refused) as refusal:
        template(language, FORMS[language] % expression)
    assert reason in str(refusal.value)


@pytest.mark.parametrize(
    ("type", "value"),
    [
        ("number", "1; 2"),
        ("number", "1\n"),
        ("number", "1e999"),
        ("number", "9007199254740993"),
        ("number", True),
        ("boolean", "TRUE"),
        ("select", "b"),
        ("multiselect", ("a", "b")),
        ("list", "a"),
        ("text", ("a",)),
        ("text", "a\0"),
        ("column", ""),
    ],
)
def test_a_value_of_the_wrong_kind_is_refused(type, value):
    with pytest.raises(Refused, match=r"^Limit: "):
        literals.write(TemplateParameter(name="v", label="Limit", type=type, options=["a"]), value, "r")


def test_an_option_that_is_code_cannot_open_a_string():
    with pytest.raises(Refused, match="words or a comparison"):
        template("sql", "SELECT {{{v}}}", "select", options=["'"], unquoted=True)


def test_the_templates_that_ship_pass_the_checks():
    assert len(BUILT_IN) == 6
    for release in BUILT_IN.values():
        rendering.check(release.content)
