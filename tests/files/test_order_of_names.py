import pytest

from tests.support.workbooks import Folder

ORDERED = ["9", "10", "f", "f1", "F2", "f009", "f10", "f10x2", "f10x11", "f100", "f20301231235959", "g"]


@pytest.mark.no_spark
def test_numbers_in_names_sort_by_value_across_pages(server):
    folder = Folder(server)
    for name in sorted(ORDERED):
        folder.api.post("/folders", {"name": name, "folder_id": folder.id})
    for order, expected in (("name", ORDERED), ("-name", ORDERED[::-1])):
        pages = [folder.api.get("/resources", place=folder.id, order=order, offset=at, limit=5) for at in (0, 5, 10)]
        assert [item["name"] for page in pages for item in page["items"]] == expected
