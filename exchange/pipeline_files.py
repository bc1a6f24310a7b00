"""An export's pipeline files are split into global code and nodes. They are read as text, since none is valid code."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from common.errors import Refused

FILES = {"python": "pipeline.py", "sql": "pipeline.sql", "r": "pipeline.R"}
DATASET_PREFIX = "ri.foundry.main.dataset."
UNSAVED_PREFIX = "ri.vector.main.execute."
MAX_FILE_BYTES = 10_000_000
MAX_NODES = 5_000

_HEADER = re.compile(r"^@transform_pandas\b", re.MULTILINE)
_RID = r"""\(\s*rid\s*=\s*"(?P<rid>[^"\s]{1,200})"\s*\)"""
_OUTPUT = re.compile(rf"\s*\(\s*Output{_RID}")
_INPUT = re.compile(rf"\s*,\s*(?P<alias>[A-Za-z_][A-Za-z0-9_]{{0,127}})\s*=\s*Input{_RID}")
_END = re.compile(r"\s*+,?\s*\)[ \t]*(?:\n|\Z)")


class ExportError(Refused):
    """The folder can't be imported. The message says where and why."""


@dataclass(frozen=True)
class Block:
    """A block is a node's header and the code below it."""

    language: str
    line: int
    rid: str
    # Each input's alias maps to its rid.
    inputs: dict[str, str]
    code: str

    @property
    def place(self) -> str:
        return f"{FILES[self.language]}, line {self.line}"


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """Returns the file's text with LF line ends. Its name may be in any case, and a missing file reads as empty."""
    if not os.path.lexists(path):
        path = next(path.parent.glob("".join(f"[{sign.lower()}{sign.upper()}]" for sign in path.name)), path)
    if path.is_symlink():
        raise ExportError(f"{path.name} is a link. An export holds plain files.")
    if not path.is_file():
        return ""
    try:
        if path.stat().st_size > limit:
            raise ExportError(f"{path.name} is larger than the limit of {limit:,} bytes.")
        text = path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise ExportError(f"{path.name} can't be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ExportError(f"{path.name}, line {line}: this is not UTF-8 text.") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ExportError(f"{path.name}, line {line}: this is not UTF-8 text, as it holds a null byte.")
    return text.replace("\r\n", "\n")


def has_nodes(folder: Path) -> bool:
    return any(_HEADER.search(read_text(folder / name)) for name in FILES.values())


def split(language: str, text: str) -> tuple[str, list[Block]]:
    """Returns a pipeline file's global code and the blocks of its nodes."""
    global_code, *chunks = _HEADER.split(text)
    if len(chunks) > MAX_NODES:
        raise ExportError(f"{FILES[language]} has more than the limit of {MAX_NODES:,} nodes.")
    blocks = []
    line = global_code.count("\n") + 1
    for chunk in chunks:
        blocks.append(_block(language, line, chunk))
        line += chunk.count("\n")
    return trimmed(global_code), blocks


def _block(language: str, line: int, chunk: str) -> Block:
    def malformed(position: int, reason: str) -> ExportError:
        culprit = len(chunk) - len(chunk[position:].lstrip("(, \t\n"))
        at = line + chunk.rstrip().count("\n", 0, culprit)
        return ExportError(f"{FILES[language]}, line {at}: malformed header, {reason}.")

    output = _OUTPUT.match(chunk)
    if not output:
        raise malformed(0, 'expected Output(rid="...")')
    inputs: dict[str, str] = {}
    position = output.end()
    while match := _INPUT.match(chunk, position):
        if match["alias"] in inputs:
            raise malformed(position, f"two inputs are called {match['alias']}")
        inputs[match["alias"]] = match["rid"]
        position = match.end()
    end = _END.match(chunk, position)
    if not end:
        raise malformed(position, 'expected a comma and name=Input(rid="..."), or a closing bracket that ends its line')
    return Block(language, line, output["rid"], inputs, trimmed(chunk[end.end() :]))


def trimmed(code: str) -> str:
    return code.rstrip("\n") + "\n" if code.strip() else ""
