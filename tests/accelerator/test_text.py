"""Text functions give Spark's values, and leave no ordinary text to Spark."""

import itertools
import re

import pyarrow as pa
import pytest

from runtime.accelerator.entries import text_case
from runtime.accelerator.translation import KeptOnSpark
from tests.accelerator.engines import exact

LETTERS = "".join(chr(code) for code in range(0x110000) if not 0xD800 <= code <= 0xDFFF)
ORDINARY = [
    "",
    " ",
    "Straße",
    "İzmir'İN",
    "ΟΔΟΣ Α.Σ. ΣΑΣ",
    "Привет, мир",
    "oﬃce",
    "日本語",
    "e\u0301😀",
    "a\r\nb",
    None,
]
HARD_CASES = [
    ("Straße ﬁ", "upper(s)", "STRASSE FI"),
    ("ΟΔΟΣ Σ İ", "lower(s)", "οδος σ i\u0307"),
    ("o'NEIL-x\tyΣ éa", "initcap(s)", "O'neil-x\tyς Éa"),
    ("\u00a0a ", "trim(s)", "\u00a0a"),
    ("abc", "substring(s, -5, 3)", "a"),
    ("abc", "substring(s, 0, 2)", "ab"),
    ("a", "locate('', s, 9)", 1),
    ("e\u0301x", "reverse(s)", "x\u0301e"),
    ("a\r\n", "reverse(s)", "\n\ra"),
    ("ab", "split_part(s, '', 1)", "ab"),
    ("ab", "lpad(s, 4, '')", "ab"),
    ("", "size(split(s, ','))", 1),
    ("a", "CAST(struct(s, nullif(s, 'a')) AS STRING)", "{a, null}"),
]


def texts(engines, values):
    engines.table("t", pa.table({"s": pa.array(values, pa.string())}))


def spelled_with(letters, longest):
    return ["".join(each) for length in range(longest + 1) for each in itertools.product(letters, repeat=length)]


def test_hard_cases(engines):
    values, expressions, expected = zip(*HARD_CASES, strict=True)
    engines.table("t", pa.table({f"s{at}": [value] for at, value in enumerate(values)}))
    items = (re.sub(r"\bs\b", f"s{at}", each) for at, each in enumerate(expressions))
    translation = engines.assert_same(f"SELECT {', '.join(items)} FROM t")
    assert exact(engines.database.fetch(translation)) == [expected]


def test_ordinary_text_is_not_left_to_spark(engines):
    texts(engines, ORDINARY)
    engines.assert_same(
        "SELECT upper(s), lower(s), initcap(s), s ILIKE '%SS_', lpad(s, 9, '😀.'), repeat(s, 3), reverse(s), md5(s), "
        "split(s, ' ')[0], split_part(s, ' ', -2), regexp_replace(s, '[^a-z]+$', '') FROM t"
    )


def test_searches_in_every_short_text(engines):
    texts(engines, spelled_with("a😀%\\\n", 4))
    patterns = [*spelled_with("😀%_", 3), "%a%a", "a%a%a", "%aa%a%", r"%\%", r"\%%\\", r"%\\_", r"_\%%", r"%\_"]
    items = [
        *(f"s LIKE r'{each}'" for each in patterns),
        *(f"substring_index(s, 'a😀', {count}), split_part(s, 'aa', {count})" for count in (-2, -1, 1, 2)),
        *(
            "replace(s, 'aa', 'a')",
            "locate('a😀', s, 2)",
            "btrim(s, '😀a')",
            "translate(s, '😀a😀%', 'a😀x')",
            "reverse(s)",
        ),
    ]
    engines.assert_same(f"SELECT {', '.join(items)} FROM t")


def test_the_case_of_every_code_point(engines):
    def blocks(rare, separator):
        known = re.sub(f"[{rare}Σ]", "", LETTERS)
        return [separator.join(known[len(known) * at // 16 : len(known) * (at + 1) // 16]) for at in range(16)]

    columns = {"u": blocks(text_case.RARE_CAPITALS, ""), "l": blocks(text_case.RECENT, "")}
    engines.table("t", pa.table(columns | {"i": blocks(text_case.TITLED, " ")}))
    query = "SELECT md5(upper(u)), md5(lower(l)), md5(initcap(i)), md5(initcap(l)) FROM t"
    engines.assert_same(query)


def test_sigma_beside_every_known_neighbour(engines):
    known = re.findall(f"[{text_case.CASED}{text_case.LOOKED_PAST}{text_case.CASELESS}]", LETTERS)
    texts(engines, [" ".join(f"Α{each}Σ 1{each}Σ ΑΣ{each} ΑΣ{each}Α" for each in known), *spelled_with("ΣΑ. 1", 5)])
    engines.assert_same("SELECT md5(lower(s)), md5(initcap(s)) FROM t")


@pytest.mark.parametrize(
    ("value", "expression"),
    [
        ("ᾳ", "upper(s)"),
        ("ΑΣʰ", "lower(s)"),
        ("ǆ", "initcap(s)"),
        ("a", "split(s, ',')[1]"),
        ("a", "split_part(s, ',', 0)"),
        ("a\n", "s RLIKE 'a$'"),
        pytest.param("ab" * 5000, "s RLIKE '(a|b)*c'", id="long"),
    ],
)
def test_values_that_are_left_to_spark(engines, value, expression):
    texts(engines, [value])
    assert engines.on_duckdb(engines.translate(f"SELECT {expression} FROM t")) is None


@pytest.mark.parametrize("expression", [r"s LIKE r'_\a'", "s LIKE '_/' ESCAPE '/'", "substring_index(s, '--', 2)"])
def test_constants_that_are_left_to_spark(engines, expression):
    texts(engines, ["a"])
    with pytest.raises(KeptOnSpark, match="no exact match"):
        engines.translate(f"SELECT {expression} FROM t")
