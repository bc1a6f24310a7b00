"""Exports a workbook to a folder, or as a Python or Java project to a git repository."""

import io
import zipfile
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path

from commands.client.api import Api
from common.errors import Refused
from common.report import Report

# Only Flintbook's own exports have this file.
SIDECAR_FILE = "flintbook.yml"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH")
    parser.add_argument("--as", dest="form", choices=["workbook", "python", "java"], required=True)
    parser.add_argument(
        "--to",
        metavar="TARGET",
        required=True,
        help="for a workbook, a folder on disk; otherwise a repository's PATH or file:// URL",
    )
    parser.add_argument(
        "--to-branch", metavar="NAME", help="default: a new branch for Python, and the main branch for Java"
    )
    parser.add_argument("--yes", action="store_true", help="replace files that are there")


def perform(api: Api, options: Namespace) -> Report:
    workbook = f"/workbooks/{api.find(options.path, 'workbook')['id']}"
    return (_to_folder if options.form == "workbook" else _to_repository)(api, workbook, options)


def write_folder(files: Mapping[str, str], folder: Path, *, replace: bool) -> None:
    """Writes an export and leaves other files alone. An earlier Flintbook export is replaced without asking."""
    taken = [name for name in files if (folder / name).exists()]
    if taken and SIDECAR_FILE not in taken and not replace:
        raise Refused(f"{folder} already has {', '.join(taken)}. Pass --yes to replace them.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_bytes(text.encode())
    except OSError as error:
        raise Refused(f"{error.filename} can't be written: {error.strerror}.") from None


def _to_folder(api: Api, workbook: str, options: Namespace) -> Report:
    if options.to_branch:
        raise Refused("A folder has no branches, so --to-branch does not go with --as workbook.")
    api.save(f"{workbook}/export", zipped := io.BytesIO(), branch=options.branch)
    with zipfile.ZipFile(zipped) as archive:
        # An export is flat, so no name from a server can lead out of the folder.
        files = {Path(name).name: archive.read(name).decode() for name in archive.namelist()}
    write_folder(files, Path(options.to), replace=options.yes)
    return Report({"to": options.to, "files": sorted(files)}, f"Wrote {len(files)} files to {options.to}.")


def _to_repository(api: Api, workbook: str, options: Namespace) -> Report:
    request = {"language": options.form, "to": options.to, "to_branch": options.to_branch, "replace": options.yes}
    exported = api.post(f"{workbook}/code-export", request, branch=options.branch)
    label = "Left out" if options.form == "python" else "TODO"
    lines = [f"Committed {exported['commit'][:10]} to the branch {exported['branch']} of {options.to}."]
    lines += [f"{label}: {name}. {reason}" for name, reason in exported["missing"].items()]
    lines += [f"Note: {name}. {note}" for name, note in exported["notes"].items()]
    return Report({"to": options.to, **exported}, "\n".join(lines))
