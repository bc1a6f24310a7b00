"""These entries change the case of text.

Spark follows the ICU that it ships with. DuckDB maps each code point to one other, by an older Unicode. The sets
below hold all code points at which the two differ, which a test confirms by trying every one.
"""

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.sql import guarded, let, quoted
from runtime.accelerator.types import TEXT
from runtime.plans.trees import Tree

# Each set is the inside of a class of RE2's and of Python's.
RECENT = "\u019b\u0264\u1c89\u1c8a\ua7cb-\ua7dc\U00010d50-\U00010d85\U00016ea0-\U00016ed3"
RARE_CAPITALS = f"{RECENT}\u0149\u01f0\u1e96-\u1e9a\u1f50\u1f52\u1f54\u1f56\u1f80-\u1ffc\ufb05\ufb06\ufb13-\ufb17"
# The capital of each is several code points.
EXPANDING = "ßΐΰևﬀﬁﬂﬃﬄ"
# These begin a word in a form that is not their capital.
TITLED = f"{RARE_CAPITALS}{EXPANDING}\u01c4-\u01cc\u01f1-\u01f3\u10d0-\u10ff"

# Σ is final if a letter with case comes before it and none after it, but for the marks that Unicode looks past.
CASED = "A-Za-zÀ-ÖØ-öø-ſΆΈ-ΊΌΎ-ΡΣ-ώЀ-џ"
LOOKED_PAST = "'.:^`´·΄‘’\u0300-\u0344\ufe0f"
CASELESS = r"\x00-&(-\-/-9;-@\[-\]_{-\xa7«°»–—“”…€" + "\u2600-\u27bf\u4e00-\u9fff\U0001f400-\U0001faff"

RARE_LETTER = "a letter whose case it maps in another way"


@entry("Upper", takes=TEXT)
def _upper(_: Tree, text: Term) -> str:
    expanded = text.sql
    for letter in EXPANDING:
        expanded = f"replace({expanded}, {quoted(letter)}, {quoted(letter.upper())})"
    special = guarded(expanded, unless=_holds(text, f"[{RARE_CAPITALS}]"), at=RARE_LETTER)
    return f"upper({_if_it_holds(text, f'[{RARE_CAPITALS}{EXPANDING}]', special)})"


@entry("Lower", takes=TEXT)
def _lower(_: Tree, text: Term) -> str:
    special = guarded(_with_dots(_with_final_sigmas(text)), unless=_holds(text, f"[{RECENT}]"), at=RARE_LETTER)
    return f"lower({_if_it_holds(text, f'[{RECENT}İΣ]', special)})"


@entry("InitCap", takes=TEXT)
def _capitalise_words(_: Tree, text: Term) -> str:
    """Only a space ends a word."""
    rare = f"[{RECENT}]|(^| )[{TITLED}]"
    special = guarded(_with_final_sigmas(text), unless=_holds(text, rare), at=RARE_LETTER)
    word = f"upper(left(word, 1)) || lower({_with_dots('substring(word, 2)')})"
    words = f"list_transform(string_split({_if_it_holds(text, f'{rare}|Σ', special)}, ' '), lambda word: {word})"
    return let("array_to_string(words, ' ')", words=words)


def _holds(text: Term, pattern: str) -> str:
    return f"regexp_matches({text}, {quoted(pattern)})"


def _if_it_holds(text: Term, pattern: str, special: str) -> str:
    """ASCII is told by its length, which is faster than a search."""
    is_ascii = f"length({text}) = strlen({text})"
    return f"CASE WHEN {is_ascii} THEN {text} WHEN {_holds(text, pattern)} THEN {special} ELSE {text} END"


def _with_dots(text: str) -> str:
    return f"replace({text}, 'İ', 'i\u0307')"


def _with_final_sigmas(text: Term) -> str:
    marks, unknown = f"[{LOOKED_PAST}]*", f"[^{CASED}{LOOKED_PAST}{CASELESS}]"
    final = quoted(f"([{CASED}]{marks})Σ({marks}(?:[{CASELESS}]|$))")
    is_unsure = _holds(text, f"{unknown}{marks}Σ|Σ{marks}{unknown}")
    return guarded(rf"regexp_replace({text}, {final}, '\1ς\2', 'g')", unless=is_unsure, at=RARE_LETTER)
