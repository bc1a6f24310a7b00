"""A file is unpacked here, and handed to the reader of its format."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from common.errors import Refused
from file_readers.cells import Cells
from file_readers.delimited import read_delimited
from file_readers.excel import read_xls, read_xlsx
from file_readers.json_records import Shape, read_json
from file_readers.options import Empty, Question, ReadOptions, check_size
from file_readers.parquet import read_parquet
from file_readers.parts import PART, join_parts, tables_among

ZIP, GZIP, PARQUET, OLD_OFFICE = b"PK\x03\x04", b"\x1f\x8b", b"PAR1", b"\xd0\xcf\x11\xe0"
DELIMITED = {"", ".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data"}
JSON_LINES = {".jsonl", ".ndjson"}
# The shared parts of an Excel workbook are held in memory, unlike its sheets.
MAX_SHARED_PART_BYTES = 256 * 2**20
# A gzip states no reliable size, so one that is made to unpack without end is known by its ratio.
MAX_GZIP_RATIO = 250
ANY_RATIO_BYTES = 128 * 2**20


def read_cells(file: Path, name: str, options: ReadOptions, folder: Path, limit: int) -> Cells:
    """`name` is what the user calls the file, `folder` takes scratch files, and `limit` is in bytes."""
    check_size(file.stat().st_size, limit)
    try:
        if not _starts(file, ZIP) or _is_workbook(file, limit):
            return _read(file, name, options, folder / "cells.parquet", limit, {})
        with zipfile.ZipFile(file) as archive:
            return _read_archive(archive, options, folder, limit)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise Refused(f"The file is damaged or cut short, and can't be unpacked: {error}") from None
    finally:
        for unpacked in folder.glob("*.unpacked"):
            unpacked.unlink()


def _read_archive(archive: zipfile.ZipFile, options: ReadOptions, folder: Path, limit: int) -> Cells:
    names = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
    tables = {options.member: [options.member]} if options.member in names else tables_among(names)
    if not tables:
        raise Refused("The archive is empty.")
    if options.member not in tables and (len(tables) > 1 or options.member):
        choices = {name: name for name in list(tables)[:100]}
        raise Question("Which file of the archive holds the table?", "member", choices)
    files = tables[options.member or next(iter(tables))]

    def parts() -> Iterator[tuple[str, Cells]]:
        size, shapes = 0, dict[str, Shape]()
        for number, name in enumerate(files):
            scratch = folder / (f"{number}.unpacked" if PART.search(name) else "cells.parquet")
            with archive.open(name) as member:
                _unpack(member, unpacked := folder / "member.unpacked", limit)
            try:
                yield name, _read(unpacked, name, options, scratch, limit, shapes)
                check_size(size := size + scratch.stat().st_size, limit, "Unpacked, the table")
            except Refused as refusal:
                refusal.args = (f"{name}: {refusal}",)
                if not isinstance(refusal, Empty) or (name == files[-1] and not size):
                    raise

    return join_parts(parts(), folder / "cells.parquet") if any(map(PART.search, files)) else next(parts())[1]


def _read(file: Path, name: str, options: ReadOptions, scratch: Path, limit: int, shapes: dict[str, Shape]) -> Cells:
    if _starts(file, GZIP):
        with file.open("rb") as raw, gzip.open(raw) as packed:
            _unpack(packed, file := scratch.with_name("gzip.unpacked"), limit, raw)
        name = name.lower().removesuffix(".gz").removesuffix(".gzip")
    suffix, is_part = PurePosixPath(name).suffix.lower(), bool(re.search(r"part-\d{5}", name))
    if not file.stat().st_size:
        raise Empty("The file is empty.")
    if suffix in {".parquet", ".pq"} or (_starts(file, PARQUET + b"\x15") and suffix not in {".csv", ".tsv"}):
        return read_parquet(file, options, scratch, limit)
    if _starts(file, ZIP) and _is_workbook(file, limit):
        return read_xlsx(file, options, scratch)
    if _starts(file, OLD_OFFICE):
        return read_xls(file, options, scratch)
    if suffix == ".json" or suffix in JSON_LINES:
        return read_json(file, suffix in JSON_LINES or is_part, options, scratch, shapes)
    if suffix in DELIMITED or options.delimiter:
        return read_delimited(file, suffix, is_part, options, scratch)
    if suffix in {".xlsx", ".xlsm", ".xls"}:
        raise Refused("This is not a readable Excel file.")
    raise NotATable(f"A {suffix} file can't be read as a table. CSV, TSV, Excel, JSON and Parquet can.")


class NotATable(Refused):
    """A file that is not a table can still be stored as a raw file."""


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


def _unpack(packed: IO[bytes] | gzip.GzipFile, target: Path, limit: int, raw: IO[bytes] | None = None) -> None:
    """`raw` is the file that is being unpacked, if it states no size."""
    with target.open("wb") as output:
        while block := packed.read(2**20):
            check_size(output.tell() + len(block), limit, "Unpacked, the file")
            if raw and output.tell() > max(ANY_RATIO_BYTES, MAX_GZIP_RATIO * raw.tell()):
                raise Refused(f"The gzip unpacks to more than {MAX_GZIP_RATIO} times its size. Upload it as a zip.")
            output.write(block)
