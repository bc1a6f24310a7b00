"""The records of a JSON or JSON Lines file, one at a time, with numbers kept as they were written."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from catalog.errors import Refused
from catalog.readers.options import MAX_NESTING, MAX_ROW_CHARACTERS, MAX_ROW_MB, quoted
from catalog.readers.text import read_lines

NOT_SPACE = re.compile(r"\S")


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
    """Each item of the file's array, or each value of its sequence, with the line that it starts on."""
    stream = _Stream(read_lines(file, encoding))
    if is_lines or stream.peek() != "[":
        while stream.peek():
            yield stream.value()
        return
    stream.expect("[")
    if stream.peek() != "]":
        yield stream.value()
    while stream.expect(",]") == ",":
        yield stream.value()
    if stream.peek():
        raise Refused(f"Line {stream.line} is not valid JSON: there is more after the closing bracket.")


class _Stream:
    def __init__(self, lines: Iterator[str]) -> None:
        self.lines, self.text, self.at, self.line = lines, "", 0, 1

    def peek(self) -> str:
        while not (found := NOT_SPACE.search(self.text, self.at)):
            self._advance(len(self.text))
            if not self._read_more():
                return ""
        self._advance(found.start())
        return found[0]

    def expect(self, marks: str) -> str:
        mark = self.peek()
        if not mark or mark not in marks:
            raise Refused(f"Line {self.line} is not valid JSON: expecting {' or '.join(map(repr, marks))}.")
        self.at += 1
        return mark

    def value(self) -> tuple[int, Any]:
        self.peek()
        line = self.line
        while True:
            try:
                value, end = DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self.text) - 16 or error.msg.startswith("Unterminated")
                if is_cut and len(self.text) - self.at > MAX_ROW_CHARACTERS:
                    raise Refused(f"The JSON value at line {line} is longer than {MAX_ROW_MB} MB.") from None
                if not is_cut or not self._read_more():
                    line += self.text.count("\n", self.at, error.pos)
                    raise Refused(f"Line {line} is not valid JSON: {error.msg.removesuffix(' at')}.") from None
            except RecursionError:
                raise Refused(f"The value at line {line} nests more than {MAX_NESTING} deep.") from None
            except ValueError as error:
                raise Refused(f"At line {line}, {error}.") from None
            else:
                # A number at the very end may go on in the next part.
                if end < len(self.text) - 2 or not self._read_more():
                    self._advance(end)
                    return line, value

    def _advance(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def _read_more(self) -> bool:
        parts, wanted = [self.text[self.at :]], max(2**16, len(self.text) - self.at)
        while wanted > 0 and (line := next(self.lines, None)) is not None:
            parts.append(line)
            wanted -= len(line)
        if len(parts) > 1:
            self.text, self.at = "".join(parts), 0
        return len(parts) > 1
