"""These functions turn Pydantic's errors into sentences for a person."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

MAX_SENTENCES = 5

# The start of an error's type selects the words that follow the field's name. The first that fits counts.
_PREDICATES = {
    "missing": "is required",
    "extra_forbidden": "is not a known field",
    "unexpected_": "is not a known field",
    "greater_than_equal": "must be at least {ge}",
    "greater_than": "must be more than {gt}",
    "less_than_equal": "can be at most {le}",
    "less_than": "must be less than {lt}",
    "string_too_short": "needs at least {min_length} characters",
    "string_too_long": "can have at most {max_length} characters",
    "string_pattern": "has a character or a form that is not allowed",
    "too_short": "needs at least {min_length} entries",
    "too_long": "can have at most {max_length} entries",
    "literal_error": "must be {expected}",
    "enum": "must be {expected}",
    "union_tag_invalid": "must have one of these as its {discriminator}: {expected_tags}",
    "union_tag_not_found": "needs its {discriminator}",
    "string_": "must be text",
    "int_parsing_size": "is too large",
    "int_": "must be a whole number",
    "float_": "must be a number",
    "finite_number": "must be a number",
    "bool_": "must be true or false",
    "uuid_": "is not a valid id",
    "datetime_": "must be a date and a time, such as 2030-01-31T09:00",
    "date_": "must be a date, such as 2030-01-31",
    "timezone_aware": "needs a time zone",
    "list_": "must be a list",
    "tuple_": "must be a list",
    "set_": "must be a list",
    "frozen_set_": "must be a list",
    "dict_": "must be a set of named fields",
    "model_": "must be a set of named fields",
    "dataclass_": "must be a set of named fields",
    "json_invalid": "is not valid JSON: {error}",
    "base64_": "is not valid Base64",
}
# Pydantic puts the member of a union that it tried into the location, between the names of fields.
_NO_FIELD = re.compile(r"str|int|float|bool|constrained-\w+|.*\[.*\]")

Problem = Mapping[str, Any]


def explain(problems: Sequence[Problem], whole: str = "It") -> str:
    """Words the result of `error.errors()`. `whole` is the subject of a problem that lies in no field."""
    by_place: dict[str, str] = {}
    for problem in problems:
        by_place.setdefault(place_of(problem), _sentence(problem, whole))
    return " ".join(list(dict.fromkeys(by_place.values()))[:MAX_SENTENCES])


def place_of(problem: Problem) -> str:
    """Returns the problem's place, such as `nodes.total.x`, for whoever wrote the JSON or the file."""
    return ".".join(map(str, _path(problem)))


def _path(problem: Problem) -> list[str | int]:
    return [part for part in problem["loc"] if not _NO_FIELD.fullmatch(str(part))]


def _sentence(problem: Problem, whole: str) -> str:
    kind, facts = problem["type"], problem.get("ctx", {})
    if kind in ("value_error", "assertion_error"):
        # Our own validators raise sentences.
        return f"{str(facts['error']).removesuffix('.')}."
    if kind.endswith("too_short") and facts["min_length"] == 1:
        predicate = "can't be empty"
    else:
        predicate = next((words for start, words in _PREDICATES.items() if kind.startswith(start)), "is not valid")
    shown = {name: _shown(fact) for name, fact in facts.items()}
    return f"{_subject(_path(problem), whole)} {predicate.format(**shown)}."


def _subject(path: list[str | int], whole: str) -> str:
    name = next((part for part in reversed(path) if isinstance(part, str)), whole)
    words = name.replace("_", " ").strip()[:100]
    if path and isinstance(path[-1], int):
        return f"Entry {path[-1] + 1} of {words[:1].lower()}{words[1:]}"
    return words[:1].upper() + words[1:]


def _shown(fact: object) -> str:
    return f"{fact:,}".removesuffix(".0") if isinstance(fact, int | float) else str(fact)
