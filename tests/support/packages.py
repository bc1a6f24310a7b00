"""A Python index and an R repository of tiny packages, in a folder."""

import io
import tarfile
import zipfile

# A build backend that needs nothing installed. Its wheel holds what `set_up` left in `found`.
BACKEND = """
import os, zipfile
def build_wheel(folder, config_settings=None, metadata_directory=None):
    found = None
    {set_up}
    with zipfile.ZipFile(os.path.join(folder, {wheel!r}), "w") as wheel:
        for name, text in {files!r}.items():
            wheel.writestr(name, text or f"found = {{found!r}}")
    return {wheel!r}
"""
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


class Repositories:
    def __init__(self, folder):
        self.index, self.cran = folder / "index", folder / "cran"
        self.contrib = self.cran / "src" / "contrib"
        self.index.mkdir()
        self.contrib.mkdir(parents=True)
        self._newest = {}
        self.variables = {"UV_DEFAULT_INDEX": self.index.as_uri(), "FLINTBOOK_CRAN_URL": self.cran.as_uri()}

    def wheel(self, name, version, requires=(), module=None, code=""):
        files = _wheel_files(name, version, requires, module or name, f"VERSION = {version!r}\n{code}")
        with zipfile.ZipFile(self._place(name, f"{name}-{version}-py3-none-any.whl"), "w") as wheel:
            for path, text in files.items():
                wheel.writestr(path, text)

    def source(self, name, set_up):
        """A package whose installation runs these lines."""
        files = _wheel_files(name, "1.0", (), name, "")
        backend = BACKEND.format(
            set_up=set_up.strip().replace("\n", "\n    "), wheel=f"{name}-1.0-py3-none-any.whl", files=files
        )
        contents = {"pyproject.toml": PYPROJECT, "backend.py": backend}
        _tar(self._place(name, f"{name}-1.0.tar.gz"), f"{name}-1.0", contents)

    def r_package(self, name, version, imports="", code="", needs_r=""):
        """As on CRAN, the version before it moves to the archive. It stays on offer if this one needs a certain R."""
        for older in () if needs_r else self.contrib.glob(f"{name}_*"):
            (archive := self.contrib / "Archive" / name).mkdir(parents=True, exist_ok=True)
            older.rename(archive / older.name)
        entry = f"Package: {name}\nVersion: {version}\n" + (f"Imports: {imports}\n" if imports else "")
        entry = self._newest[name, needs_r] = entry + (f"Depends: R ({needs_r})\n" if needs_r else "")
        contents = {
            "DESCRIPTION": entry + "Title: Tiny\nDescription: Tiny.\nLicense: MIT\nByteCompile: no\n",
            "NAMESPACE": "export(version)\n",
            "R/code.R": f'version <- function() "{version}"\n{code}\n',
        }
        _tar(self.contrib / f"{name}_{version}.tar.gz", name, contents)
        (self.contrib / "PACKAGES").write_text("\n".join(self._newest.values()))

    def _place(self, name, file):
        (folder := self.index / name.replace("_", "-")).mkdir(exist_ok=True)
        with (folder / "index.html").open("a") as page:
            page.write(f'<a href="{file}">{file}</a>\n')
        return folder / file


def _wheel_files(name, version, requires, module, code):
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {needed}\n" for needed in requires)
    files = {
        f"{module}/__init__.py": code,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    return files | {f"{info}/RECORD": "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])}


def _tar(path, root, contents):
    with tarfile.open(path, "w:gz") as archive:
        for name, text in contents.items():
            entry = tarfile.TarInfo(f"{root}/{name}")
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
