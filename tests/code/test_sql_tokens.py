import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime import sql_tokens

SCRAPS = [*"'\"`()\\;$rnx0.é\n\r\0 ", "--", "/*", "*/", "/*+", "{#", "#}", "1L", "show "]


@pytest.mark.parametrize(
    "pieces",
    [
        ["SHOW", "GROUP", "BY", "1L", "x", "|", ">"],
        [r"'it\'s'", r"r'\'", r'"\\"', r"`a``b\`"],
        ["{", "#", ";", "#", "}"],
        ["x", "'not hex'"],
    ],
)
def test_each_word_string_and_symbol_is_a_token_as_typed(pieces):
    for gap in (" ", " /* ' */ ", " -- `\r", " /*+ a /* b */"):
        assert [token.text for token in sql_tokens.tokens(gap.join(pieces))] == pieces


@pytest.mark.parametrize(
    ("opening", "kind", "highlighted"),
    [("'", "quote", "' b;"), ('r"', "quote", 'r" b;'), ("/*", "comment", "/* b;"), ("`", "backtick", ";")],
)
def test_reading_goes_on_after_what_is_never_closed(opening, kind, highlighted):
    sql = f"a {opening} b;"
    assert [token.kind for token in sql_tokens.tokens(sql)] == ["name", f"unclosed {kind}", "name", "symbol"]
    assert list(sql_tokens.as_highlighted(sql))[-1].text == highlighted


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(SCRAPS), max_size=10).map("".join))
def test_the_tokens_hold_all_of_any_text(sql):
    tokens = list(sql_tokens.with_comments(sql))
    assert all(sql[token.start : token.end] == token.text for token in tokens)
    assert "".join("".join(token.text for token in tokens).split()) == "".join(sql.split())
