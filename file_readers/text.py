"""A file's bytes are decoded here into text."""

from collections.abc import Iterator
from pathlib import Path

from common.errors import Refused
from file_readers.options import MAX_ROW_CHARACTERS, Question

ENCODINGS = {
    "cp1252": "Western European (Windows)",
    "utf-16": "UTF-16 (Excel's Unicode text)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "mac-roman": "Western European (old Mac)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (GB)",
    "cp949": "Korean",
}


def read_lines(path: Path, encoding: str | None) -> Iterator[str]:
    """Yields the file's lines with their ends. A line that is over the limit for a row comes in several parts."""
    name, count = encoding or "UTF-8", 0
    try:
        with path.open(encoding=name, newline="") as file:
            while line := file.readline(MAX_ROW_CHARACTERS + 1):
                count += 1
                if "\0" in line:
                    message = f"The file is not {name} text: line {count} holds a zero byte."
                    raise Question(message, "encoding", ENCODINGS)
                # Older programs end a file with Ctrl-Z.
                yield "" if line == "\x1a" else line.removeprefix("\ufeff")
    except LookupError:
        raise Refused(f"{name!r} is not the name of a text encoding.") from None
    except UnicodeDecodeError as error:
        count += 1 + error.object[: error.start].count(b"\n")
        cause = f"line {count} holds the byte 0x{error.object[error.start]:02X}"
        raise Question(f"The file's encoding is not {name}: {cause}.", "encoding", ENCODINGS) from None
    except UnicodeError as error:
        raise Question(f"The file's encoding is not {name}: {error}.", "encoding", ENCODINGS) from None
