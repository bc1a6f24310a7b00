import pytest

from tests.support.workbooks import Folder


@pytest.fixture
def folder(server):
    return Folder(server)


@pytest.fixture
def fast(folder):
    """A workbook on the fast environment. The first job of all installs it, from the package index."""
    book = folder.workbook("Fast")
    book.edit({"op": "set_environment", "choice": {"profile": "fast"}, "base": {}})
    return book
