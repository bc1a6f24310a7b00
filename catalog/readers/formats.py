"""Unpacks a file, and hands it to the reader of its format."""

import gzip
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

from catalog.errors import Refused
from catalog.readers.cells import Cells
from catalog.readers.delimited import read_delimited
from catalog.readers.excel import read_xls, read_xlsx
from catalog.readers.json_records import read_json
from catalog.readers.options import Question, ReadOptions, check_size
from catalog.readers.parquet import read_parquet

ZIP, GZIP, PARQUET, OLD_OFFICE = b"PK\x03\x04", b"\x1f\x8b", b"PAR1", b"\xd0\xcf\x11\xe0"
DELIMITED = {"", ".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data"}
JSON_LINES = {".jsonl", ".ndjson"}
# These parts of a workbook are held in memory, unlike its sheets.
MAX_SHARED_PART_BYTES = 256 * 2**20
# A gzip states no reliable size, so one that is made to unpack without end is known by its ratio.
MAX_GZIP_RATIO = 250
ANY_RATIO_BYTES = 128 * 2**20


def read_cells(file: Path, name: str, options: ReadOptions, folder: Path, limit: int) -> Cells:
    """`name` is what the user calls the file, `folder` takes scratch files, and `limit` is in bytes."""
    check_size(file.stat().st_size, limit)
    unpacked = folder / "unpacked"
    try:
        if _starts(file, GZIP):
            with file.open("rb") as raw, gzip.open(raw) as packed:
                _unpack(packed, unpacked, limit, raw)
            file, name = unpacked, name.lower().removesuffix(".gz").removesuffix(".gzip")
        elif _starts(file, ZIP) and not _is_workbook(file, limit):
            with zipfile.ZipFile(file) as archive, archive.open(name := _member(archive, options)) as member:
                _unpack(member, unpacked, limit)
            file = unpacked
        return _read(file, PurePosixPath(name).suffix.lower(), options, folder / "cells.parquet", limit)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise Refused(f"The file is damaged or cut short, and can't be unpacked: {error}") from None
    finally:
        unpacked.unlink(missing_ok=True)


def _read(file: Path, suffix: str, options: ReadOptions, scratch: Path, limit: int) -> Cells:
    if not file.stat().st_size:
        raise Refused("The file is empty.")
    if suffix in {".parquet", ".pq"} or (_starts(file, PARQUET + b"\x15") and suffix not in {".csv", ".tsv"}):
        return read_parquet(file, options, scratch, limit)
    if _starts(file, ZIP) and _is_workbook(file, limit):
        return read_xlsx(file, options, scratch)
    if _starts(file, OLD_OFFICE):
        return read_xls(file, options, scratch)
    if suffix == ".json" or suffix in JSON_LINES:
        return read_json(file, suffix in JSON_LINES, options, scratch)
    if suffix in DELIMITED or options.delimiter:
        return read_delimited(file, suffix, options, scratch)
    if suffix in {".xlsx", ".xlsm", ".xls"}:
        raise Refused("This is not a readable Excel file.")
    raise NotATable(f"A {suffix} file can't be read as a table. CSV, TSV, Excel, JSON and Parquet can.")


class NotATable(Refused):
    """It can still be stored as a raw file."""


def _starts(file: Path, mark: bytes) -> bool:
    with file.open("rb") as stream:
        return stream.read(len(mark)) == mark


def _is_workbook(file: Path, limit: int) -> bool:
    with zipfile.ZipFile(file) as archive:
        parts = archive.infolist()
    check_size(sum(part.file_size for part in parts), limit, "Unpacked, the file")
    if any(part.flag_bits & 1 for part in parts):
        raise Refused("The archive is locked with a password.")
    if not {"[Content_Types].xml", "xl/workbook.xml"} <= {part.filename for part in parts}:
        return False
    for part in parts:
        if part.filename.endswith(".xml") and not part.filename.startswith(("xl/worksheets/", "xl/pivotCache/")):
            check_size(part.file_size, MAX_SHARED_PART_BYTES, f"The workbook's {part.filename}")
    return True


def _member(archive: zipfile.ZipFile, options: ReadOptions) -> str:
    files = (part.filename for part in archive.infolist() if not part.is_dir())
    names = [name for name in files if not name.startswith("__MACOSX/") and not Path(name).name.startswith(".")]
    if not names:
        raise Refused("The archive is empty.")
    if options.member in names:
        return options.member
    if len(names) > 1 or options.member:
        raise Question("Which file of the archive holds the table?", "member", {name: name for name in names[:100]})
    return names[0]


def _unpack(packed: IO[bytes] | gzip.GzipFile, target: Path, limit: int, raw: IO[bytes] | None = None) -> None:
    """`raw` is the file that is being unpacked, if it states no size."""
    with target.open("wb") as output:
        while block := packed.read(2**20):
            check_size(output.tell() + len(block), limit, "Unpacked, the file")
            if raw and output.tell() > max(ANY_RATIO_BYTES, MAX_GZIP_RATIO * raw.tell()):
                raise Refused(f"The gzip unpacks to more than {MAX_GZIP_RATIO} times its size. Upload it as a zip.")
            output.write(block)
