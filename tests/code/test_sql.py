import pytest

from workbook import code
from workbook.code import CannotRewrite


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT (SELECT 1 FROM c) FROM b JOIN A USING (x), a; -- FROM d", ["c", "b", "A"]),
        ("WITH a AS (SELECT * FROM a), b AS (SELECT * FROM A) SELECT * FROM b", ["a"]),
        ("SELECT * FROM (WITH a AS (SELECT 1) SELECT * FROM a), b WHERE x IN (SELECT x FROM a)", ["b", "a"]),
        ("WITH RECURSIVE t AS (SELECT 1 UNION ALL SELECT * FROM t) SELECT * FROM t", []),
        ("SELECT /*+ BROADCAST(z) */ * FROM db.a, range(3), `order` LATERAL VIEW explode(x) t AS y", ["order"]),
        ("TABLE a", None),
        ("SELECT * FROM (TABLE a)", None),
        ("SELECT * FROM IDENTIFIER('a')", None),
        ("SELECT * FROM", None),
        ("SELECT", None),
        ("SELECT 1; SELECT * FROM a", None),
        ("WITH a AS (SELECT * FROM b)", None),
        ("-- nothing", None),
    ],
)
def test_references(query, expected):
    found = code.references("sql", query, "node")
    assert (found if found is None else list(found)) == expected


@pytest.mark.parametrize(
    "template",
    [
        "SELECT 'old 😀', old, §.old, §.*, §.address.city -- old\r\nFROM § /* old */ ORDER BY §.x;",
        "SELECT `§`.x FROM `§`",
        "SELECT old.field FROM § f",
        "SELECT old.x FROM § AS old",
        "WITH old AS (SELECT §.x FROM §) SELECT old.x FROM old",
        "SELECT * FROM § WHERE EXISTS (SELECT 1 FROM b WHERE b.x = §.x) AND x IN (SELECT old.x FROM b old)",
        "SELECT §.x FROM (§ JOIN db.old o ON §.x = o.x)",
        "SELECT /*+ BROADCAST(b, §), REPARTITION(old) */ * FROM § JOIN b",
        "SELECT §.x FROM § UNION SELECT §.y FROM § LATERAL VIEW explode(§.list) t AS y",
    ],
)
@pytest.mark.parametrize("spelling", ["old", "OLD"])
def test_rename(template, spelling):
    assert code.rename_input("sql", template.replace("§", spelling), "n", "old", "fresh") == template.replace(
        "§", "fresh"
    )


def test_keywords_get_backticks():
    assert code.rename_input("sql", "SELECT a.x FROM a", "n", "a", "order") == "SELECT `order`.x FROM `order`"
    for alias in ("select", "Left", "group", "values", "table", "flights"):
        assert code.references("sql", code.starter("sql", "n", [alias]), "n") == {alias: None}


@pytest.mark.parametrize(
    "query",
    [
        "WITH fresh AS (SELECT 1) SELECT * FROM old",
        "SELECT * FROM old JOIN FRESH",
        "SELECT * FROM old JOIN b fresh",
        "SELECT fresh.field FROM old",
        "SELECT * FROM old WHERE",
    ],
)
def test_a_rename_that_would_change_the_meaning_is_refused(query):
    with pytest.raises(CannotRewrite):
        code.rename_input("sql", query, "n", "old", "fresh")


def test_only_an_untouched_starter_takes_a_new_input():
    assert code.add_input("sql", code.starter("sql", "n", []), "n", "a") == "SELECT *\nFROM a\n"
    assert code.add_input("sql", "SELECT *\nFROM a\n", "n", "b") == "SELECT *\nFROM a\n"


def test_commands_mention_their_tables_even_in_unknown_syntax():
    assert code.mentioned_names("sql", "SELECT x FROM flights") == {"flights"}
    assert "flights" in code.mentioned_names("sql", "EXPLAIN TABLE `flights`")


@pytest.mark.parametrize("query", ["SELECT * FROM a" + " JOIN a" * 40, f"SELECT {'struct(' * 30}1{')' * 30} FROM a"])
def test_the_parser_gives_up_rather_than_backtrack_for_hours(query):
    assert code.references("sql", query, "n") is None


def test_long_ordinary_queries_are_read():
    joins = "".join(f" JOIN t{n} ON t{n}.x = date(struct(a.x).x)" for n in range(100))
    assert len(code.references("sql", f"SELECT * FROM a{joins}", "n")) == 101
