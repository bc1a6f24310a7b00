from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.server import eventually
from tests.support.workbooks import Folder

pytestmark = pytest.mark.no_spark

# Another process appends too, and then says what a job would be told of the growth.
APPEND = """
import tempfile
from pathlib import Path
from accounts.users import first_admin
from catalog import growth, uploads
with tempfile.TemporaryDirectory() as folder:
    made = []
    for n in range(100, 104):
        (file := Path(folder) / "rows.csv").write_text(f"n,word\\n{{n}},w\\n")
        made.append(uploads.upload_file(first_admin(), file, {path!r}, append=True))
print(growth.position(made[-1], made[0].content_hash) == made[0].row_count)
"""


def test_appends_that_arrive_together_all_land_once_and_are_compacted(server):
    folder = Folder(server)
    api, path = folder.api, f"{folder.path}/events"

    def append(n):
        # The first ones race to create the dataset, and don't agree on the order of its columns.
        content = (f"n,word\n{n},w\n" if n % 2 else f"word,n\nw,{n}\n").encode()
        upload = api.post("/uploads", {"name": "rows.csv", "size": len(content)})["id"]
        api.http.put(f"/uploads/{upload}/content?offset=0", content=content).raise_for_status()
        return api.post(f"/uploads/{upload}/commit", {"path": path, "append": True})["dataset_id"]

    with ThreadPoolExecutor(7) as pool:
        other = pool.submit(server.shell, APPEND.format(path=path))
        [dataset] = set(pool.map(append, range(28)))
    assert other.result() == "True"
    entries = api.get(f"/datasets/{dataset}/history")["entries"]
    assert [entry["row_count"] for entry in entries] == list(range(32, 0, -1))
    head = f"/transactions/{entries[0]['id']}"
    eventually(lambda: [file["row_count"] for file in api.get(f"{head}/files")] == [10, 10, 10, 1, 1])
    numbers = [int(min(row)) for row in api.post(f"{head}/table/page", {})["rows"]]
    assert sorted(numbers) == [*range(28), *range(100, 104)]
