"""These searches ignore case in any script. SQLite does so only for ASCII, and PostgreSQL only for its locale."""

import re
import string
import unicodedata
from collections import defaultdict
from functools import cache

from django.db.models import CharField, TextField
from django.db.models.lookups import Regex

from common.errors import Refused

# No script beyond these planes has case.
_CASED = range(0x20000)
# PostgreSQL finds the pattern of a much longer search too complex.
MAX_LENGTH = 1000


def search_pattern(text: str) -> str:
    """Returns a regular expression that finds the text, and means the same to Python, PostgreSQL and RE2."""
    letters = "".join(map(_spellings, re.findall("ss|.", _folded(text), re.DOTALL)))
    return f"(?:{letters}|{_escaped(text)})"


def register_lookups() -> None:
    for field in (CharField, TextField):
        field.register_lookup(_Contains, "icontains")
        field.register_lookup(_Equals, "iexact")


class _Contains(Regex):
    def get_prep_lookup(self) -> str:
        if len(self.rhs) > MAX_LENGTH:
            raise Refused(f"A name or a word to search for can have at most {MAX_LENGTH:,} characters.")
        return search_pattern(self.rhs)


class _Equals(_Contains):
    def get_prep_lookup(self) -> str:
        return rf"\A{super().get_prep_lookup()}\Z"


def _folded(text: str) -> str:
    # Turkish pairs its two i's differently, so all count as one.
    return unicodedata.normalize("NFC", text.casefold().replace("i\u0307", "i").replace("ı", "i"))


def _spellings(folded: str) -> str:
    """Matches a letter in any case, and also with its accent apart, as macOS writes the names of files."""
    letters = {folded, *_letters().get(folded, ())}
    forms = {_escaped(form) for letter in letters for form in (letter, unicodedata.normalize("NFD", letter))}
    if folded == "ss":
        forms = forms - {"ss"} | {_spellings("s") * 2}
    return f"(?:{'|'.join(sorted(forms))})"


@cache
def _letters() -> dict[str, list[str]]:
    found = defaultdict(list)
    for letter in map(chr, _CASED):
        if letter.lower() != letter.upper():
            found[_folded(letter)].append(letter)
    return found


def _escaped(text: str) -> str:
    return "".join(f"\\{sign}" if sign in string.punctuation else sign for sign in text)
