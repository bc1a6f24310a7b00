"""These entries cast between text and numbers or booleans."""

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.entries.digits import fewest_digits, javas_digits, without_exponent
from runtime.accelerator.entries.numbers import mode
from runtime.accelerator.sql import guarded, let, step_aside
from runtime.accelerator.types import BOOLEANS, DECIMALS, FLOATS, INTEGERS, TEXT, digits, in_duckdb
from runtime.plans.trees import Tree

# Spark trims the first of these from integers and booleans, and Java trims the second from other numbers.
SPARKS_BLANKS, JAVAS_BLANKS = r"[\x00-\x20\x7f]*", r"[\x00-\x20]*"
PLAIN_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?"
ANY_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
# Java writes a decimal with an exponent if it starts with more zeros than this after the point.
MOST_PLAIN_PLACES = 6


def _matches(text: Term, pattern: str, blanks: str = "") -> str:
    return f"regexp_full_match({text}, '{blanks}(?:{pattern}){blanks}')"


def _group(text: Term, pattern: str, blanks: str) -> str:
    """Returns the pattern's first group, or an empty text if the whole does not match."""
    return f"regexp_extract({text}, '^{blanks}{pattern}{blanks}$', 1)"


def _parsed(node: Tree, text: Term, sql: str) -> str:
    """Casts what `sql` made of the text. Invalid text fails in ANSI mode, and otherwise gives null."""
    cast = f"TRY_CAST({sql} AS {in_duckdb(node.type)})"
    if mode(node) != "ANSI":
        return cast
    is_invalid = f"parsed IS NULL AND {text} IS NOT NULL"
    return let(guarded("parsed", unless=is_invalid, at=f"text that is not a valid {node.type}"), parsed=cast)


@entry("Cast", takes=TEXT, gives=INTEGERS)
def _text_to_integer(node: Tree, text: Term) -> str:
    """With ANSI mode off, Spark drops a fraction, and needs no digit before it."""
    plain = f"WHEN {_matches(text, '-?[0-9]+')} THEN {text}"
    fraction = r"\.[0-9]*"
    if mode(node) != "LEGACY":
        return _parsed(node, text, f"CASE {plain} ELSE {_group(text, '([+-]?[0-9]+)', SPARKS_BLANKS)} END")
    zero = f"WHEN {_matches(text, f'[+-]?{fraction}', SPARKS_BLANKS)} THEN '0'"
    whole = _group(text, f"([+-]?[0-9]+)(?:{fraction})?", SPARKS_BLANKS)
    return _parsed(node, text, f"CASE {plain} {zero} ELSE {whole} END")


@entry("Cast", takes=TEXT, gives=FLOATS)
def _text_to_float(node: Tree, text: Term) -> str:
    cases = {
        _matches(text, PLAIN_NUMBER): text.sql,
        _matches(text, "(?i:nan)|[+-]NaN", JAVAS_BLANKS): "'nan'",
        _matches(text, r"\+?(?i:inf|infinity)", JAVAS_BLANKS): "'inf'",
        _matches(text, "-(?i:inf|infinity)", JAVAS_BLANKS): "'-inf'",
        _matches(text, "[+-]?0[xX].*[pP].*", JAVAS_BLANKS): step_aside("a hexadecimal number"),
    }
    branches = " ".join(f"WHEN {test} THEN {result}" for test, result in cases.items())
    return _parsed(node, text, f"CASE {branches} ELSE {_group(text, f'({ANY_NUMBER})[dDfF]?', JAVAS_BLANKS)} END")


@entry("Cast", takes=TEXT, gives=DECIMALS)
def _text_to_decimal(node: Tree, text: Term) -> str:
    number = guarded(
        without_exponent(f"lower({_group(text, f'({ANY_NUMBER})', JAVAS_BLANKS)})"),
        unless=rf"regexp_matches({text}, '[^\P{{Nd}}0-9]')",
        at="a digit of another script",
    )
    return _parsed(node, text, f"CASE WHEN {_matches(text, PLAIN_NUMBER)} THEN {text} ELSE {number} END")


@entry("Cast", takes=TEXT, gives=BOOLEANS)
def _text_to_boolean(node: Tree, text: Term) -> str:
    true = _matches(text, "[tT]|[tT][rR][uU][eE]|[yY]|[yY][eE][sS]|1", SPARKS_BLANKS)
    false = _matches(text, "[fF]|[fF][aA][lL][sS][eE]|[nN][oO]?|0", SPARKS_BLANKS)
    return _parsed(node, text, f"CASE WHEN {true} THEN true WHEN {false} THEN false END")


@entry("Cast", takes=INTEGERS | BOOLEANS, gives=TEXT, inline=True)
def _integer_to_text(_: Tree, value: Term) -> str:
    return value.sql


def _scientific(value: Term, text: str, fraction: str) -> str:
    """Rewrites the text of a number other than zero. `fraction` makes what follows the first of the `figures`."""
    zeros = "length(replace(mantissa, '.', '')) - length(figures)"
    exponent = f"exponent + length(split_part(mantissa, '.', 1)) - 1 - ({zeros})"
    written = f"CASE WHEN {value} < 0 THEN '-' ELSE '' END || left(figures, 1) || {fraction} || 'E' || ({exponent})"
    parts = let(
        let(written, figures="ltrim(replace(mantissa, '.', ''), '0')"),
        mantissa="ltrim(split_part(numeral, 'e', 1), '-')",
        exponent="COALESCE(TRY_CAST(split_part(numeral, 'e', 2) AS INTEGER), 0)",
    )
    return let(parts, numeral=text)


@entry("Cast", takes=FLOATS, gives=TEXT)
def _float_to_text(_: Tree, value: Term) -> str:
    fraction = "'.' || COALESCE(NULLIF(rtrim(substr(figures, 2), '0'), ''), '0')"
    return (
        f"CASE WHEN abs({value}) >= 1e-3 AND abs({value}) < 1e7 THEN {fewest_digits(value, value.type)}"
        f" WHEN {value} = 0 THEN CAST({value} AS VARCHAR)"
        f" WHEN isfinite({value}) THEN {_scientific(value, javas_digits(value, value.type), fraction)}"
        f" WHEN isnan({value}) THEN 'NaN' WHEN {value} > 0 THEN 'Infinity' WHEN {value} < 0 THEN '-Infinity' END"
    )


@entry("Cast", takes=DECIMALS, gives=TEXT)
def _decimal_to_text(node: Tree, value: Term) -> str:
    precision, scale = digits(value.type)
    plain = f"CAST({value} AS VARCHAR)"
    # DuckDB leaves out the zero before the point if the type has no digit there.
    plain = f"replace({plain}, '.', '0.')" if precision == scale else plain
    if mode(node) != "LEGACY" or scale <= MOST_PLAIN_PLACES:
        return plain
    small = _scientific(value, plain, "rtrim('.' || substr(figures, 2), '.')")
    is_small = f"abs({value}) < CAST('0.{'1'.zfill(MOST_PLAIN_PLACES)}' AS {value.type})"
    return f"CASE WHEN {value} = 0 THEN '0E-{scale}' WHEN {is_small} THEN {small} ELSE {plain} END"
