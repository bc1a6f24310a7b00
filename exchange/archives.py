"""The browser sends and receives an export as a folder's files or as a zip."""

import io
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from exchange import sidecar
from exchange.format import METADATA_FILE, Export, read_export
from exchange.pipeline_files import FILES, ExportError

NAMES = {name.lower(): name for name in (*FILES.values(), METADATA_FILE, sidecar.FILE)}
MAX_UNPACKED_BYTES = 100_000_000
MAX_FILES = 2000
MAX_DEPTH = 50


def read_sent(files: Mapping[str, bytes], choice: str | None) -> Export:
    """Reads the export among the files. If they hold several exports, `choice` is the folder of one."""
    found: dict[PurePosixPath, bytes] = {}
    for path, content in files.items():
        is_zip = len(files) == 1 and path.lower().endswith(".zip")
        found |= _unzipped(content) if is_zip else {PurePosixPath(path): content}
    folders: dict[str, dict[str, bytes]] = {}
    for path_in_export, content in found.items():
        if known := NAMES.get(path_in_export.name.lower()):
            folders.setdefault(str(path_in_export.parent), {})[known] = content
    exports = sorted(
        name
        for name, held in folders.items()
        if sidecar.FILE in held or b"@transform_pandas" in b"".join(held.values())
    )
    if len(exports) > 1 and choice not in exports:
        raise ExportError(f"There are {len(exports)} exports here. Choose one.", choices=exports)
    # Only the known names are written, so no path that was sent reaches the disk.
    with tempfile.TemporaryDirectory() as folder:
        for name, content in folders.get(choice or next(iter(exports), ""), {}).items():
            Path(folder, name).write_bytes(content)
        return read_export(Path(folder))


@contextmanager
def unpacked(content: bytes) -> Iterator[Path]:
    """Gives a temporary folder with those of a zip's files that can belong to an export, each in its place."""
    with tempfile.TemporaryDirectory() as folder:
        for path, held in _unzipped(content).items():
            if path.is_absolute() or ".." in path.parts or len(path.parts) > MAX_DEPTH:
                raise ExportError(f"A file of the zip lies outside its folder, or over {MAX_DEPTH} folders deep.")
            try:
                Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, path).write_bytes(held)
            except OSError as error:
                raise ExportError(f"The zip can't be unpacked: {error.strerror}.") from None
        yield Path(folder)


def zipped(files: Mapping[str, str]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writing:
        for name, text in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            writing.writestr(entry, text, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _unzipped(content: bytes) -> dict[PurePosixPath, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            paths = {entry: PurePosixPath(entry.filename.replace("\\", "/")) for entry in archive.infolist()}
            wanted = [entry for entry, path in paths.items() if path.name.lower() in NAMES]
            if len(wanted) > MAX_FILES or sum(entry.file_size for entry in wanted) > MAX_UNPACKED_BYTES:
                raise ExportError(f"A zip may hold {MAX_FILES:,} files of exports, and {MAX_UNPACKED_BYTES:,} bytes.")
            if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in wanted):
                raise ExportError("The zip is compressed in an unusual way. Unpack it, and choose the folder.")
            # Reading no more than the stated size keeps a false one from unpacking without bound.
            return {paths[entry]: archive.open(entry).read(entry.file_size + 1) for entry in wanted}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ExportError(f"The zip can't be read: {error}") from None
