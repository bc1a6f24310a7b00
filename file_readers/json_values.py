"""A JSON or JSON Lines file is read one record at a time, with numbers kept as they were written."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common.errors import Refused
from file_readers.options import MAX_NESTING, MAX_ROW_CHARACTERS, MAX_ROW_MB, quoted
from file_readers.text import read_lines

BETWEEN_VALUES = re.compile(r"\s*(?P<end>\Z)?")
BEFORE_ITEMS = re.compile(r"\s*\[\s*(?P<end>\]\s*\Z)?")
BETWEEN_ITEMS = re.compile(r"\s*(?:,\s*|(?P<end>\]\s*\Z))")


class Number(str):
    __slots__ = ()


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        twin = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {quoted(twin)} appears twice in one object")
    return fields


DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=Number, object_pairs_hook=_object)


def to_json(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{to_json(key)}: {to_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(to_json, value)) + "]"
    return str(value) if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def to_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else to_json(value)


def read_values(file: Path, encoding: str | None, *, is_lines: bool) -> Iterator[tuple[int, Any]]:
    """Yields each item of the file's array, or each value of its sequence, with the line that it starts on."""
    lines, text, at, line, is_first = read_lines(file, encoding), "", 0, 1, True
    while True:
        # Enough text is read ahead for the longest value, so that no value is cut.
        if len(text) - at <= MAX_ROW_CHARACTERS and (more := _read_ahead(lines)):
            text, at = text[at:] + more, 0
        if is_first:
            is_lines = is_lines or not text.lstrip().startswith("[")
        gap = (BETWEEN_VALUES if is_lines else BEFORE_ITEMS if is_first else BETWEEN_ITEMS).match(text, at)
        if gap is None:
            raise Refused(f"Line {line} is not valid JSON: expecting ',', or ']' and the end of the file.")
        if gap["end"] is not None:
            return
        line, is_first = line + gap[0].count("\n"), False
        value, at = _decode(text, gap.end(), line)
        yield line, value
        line += text.count("\n", gap.end(), at)


def _decode(text: str, at: int, line: int) -> tuple[Any, int]:
    try:
        return DECODER.raw_decode(text, at)
    except json.JSONDecodeError as error:
        if len(text) - at > MAX_ROW_CHARACTERS and (error.pos > len(text) - 16 or "Unterminated" in error.msg):
            raise Refused(f"The JSON value at line {line} is longer than {MAX_ROW_MB} MB.") from None
        line += text.count("\n", at, error.pos)
        raise Refused(f"Line {line} is not valid JSON: {error.msg.removesuffix(' at')}.") from None
    except RecursionError:
        raise Refused(f"The value at line {line} nests more than {MAX_NESTING} deep.") from None
    except ValueError as error:
        raise Refused(f"At line {line}, {error}.") from None


def _read_ahead(lines: Iterator[str]) -> str:
    text = io.StringIO()
    while text.tell() <= MAX_ROW_CHARACTERS and (line := next(lines, None)) is not None:
        text.write(line)
    return text.getvalue()
