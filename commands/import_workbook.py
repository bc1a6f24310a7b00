"""Imports an exported workbook, or replaces the graph of one that exists. Nothing in it is run."""

import base64
import io
import os
import re
import zipfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from commands.client.api import Api
from commands.export_workbook import SIDECAR_FILE
from common.errors import Refused
from common.report import Report

# Only files with these names leave this machine.
SENT = {"pipeline.py", "pipeline.sql", "pipeline.r", "workbook.yml", SIDECAR_FILE}
NODE = re.compile(rb"^(\xef\xbb\xbf)?@transform_pandas\b", re.MULTILINE)
MAX_FOLDERS_SEARCHED = 2_000
# The server refuses a file of over 10 MB, so there is no use in reading much more.
MAX_READ_BYTES = 11_000_000
# In Base64, an archive of this size fills a request.
MAX_ZIPPED_BYTES = 12_000_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("path", metavar="PATH")
    parser.add_argument("--bind", metavar="ALIAS=PATH", action="append", default=[], help="an input's dataset")


def perform(api: Api, options: Namespace) -> Report:
    bindings: dict[str, str] = {}
    for binding in options.bind:
        alias, _, path = binding.partition("=")
        if not path:
            raise Refused(f"--bind takes ALIAS=PATH, not {binding}.")
        if bindings.setdefault(alias, path) != path:
            raise Refused(f"{alias} is bound twice.")
    archive = base64.b64encode(_zipped(options.folder)).decode()
    request = {"archive": archive, "path": options.path, "branch": options.branch, "bindings": bindings}
    imported = api.post("/paths/imports", request)
    lines = [
        f"Imported {imported['nodes']} nodes into {options.path}.",
        *imported["notes"],
        *(f"{it} is a placeholder. Bind it with --bind {it}=PATH, or in the browser." for it in imported["unbound"]),
    ]
    return Report(imported, "\n".join(lines))


def _zipped(folder: Path) -> bytes:
    """Packs the folder's export or, if it holds none, whatever may be one below it. The server chooses among those."""
    if not folder.is_dir():
        raise Refused(f"{folder} is not a folder.")
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for count, (parent, subfolders, names) in enumerate(os.walk(folder)):
            if count == MAX_FOLDERS_SEARCHED:
                raise Refused(f"There are more than {count:,} folders to search. Choose the export's own.")
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            files = {name: _read(Path(parent, name)) for name in names if name.lower() in SENT}
            for name, content in files.items():
                archive.writestr(os.fsencode(Path(parent, name).relative_to(folder)).decode(errors="replace"), content)
            if zipped.tell() > MAX_ZIPPED_BYTES:
                raise Refused(f"Zipped, the export is larger than the limit of {MAX_ZIPPED_BYTES:,} bytes.")
            if count == 0 and (SIDECAR_FILE in files or any(map(NODE.search, files.values()))):
                break
    return zipped.getvalue()


def _read(file: Path) -> bytes:
    if file.is_symlink() or not file.is_file():
        raise Refused(f"{file.name} is a link or a special file. An export holds plain files.")
    with file.open("rb") as opened:
        return opened.read(MAX_READ_BYTES)
