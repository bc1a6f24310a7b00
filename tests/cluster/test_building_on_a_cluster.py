"""A real master and two workers."""

import datetime
import io

import pyarrow.parquet as pq
import pytest

from tests.support.cluster import Cluster
from tests.support.packages import Repositories
from tests.support.server import Server, eventually
from tests.support.shared_code import Repository
from tests.support.workbooks import Folder, Gate, finished

ROWS = 40_000
GLOBAL_CODE = """
import datetime, os, time
import labels

def label(n):
    # Far enough into the third partition that rows have got through the buffers to the file. Only one task stays here.
    if n == 27_000 and not os.path.exists({marker!r}):
        with open({marker!r}, "w") as marker:
            marker.write(str(os.getpid()))
        time.sleep(600)
    return f"{{labels.tagged(n)}} {{datetime.datetime.fromtimestamp(n)}}"
"""
LABELLED = """
from pyspark.sql import functions as F

def labelled(squares, numbers):
    # Such a path would mean nothing on another machine.
    assert not any("/proc/" in file for file in squares.inputFiles())
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 500)
    {wait}
    ordered = numbers.join(squares, "n").repartitionByRange(4, "n").sortWithinPartitions("n")
    return ordered.withColumn("label", F.udf(label, useArrow=True)("n"))
"""


@pytest.mark.spark
def test_a_build_is_exactly_right_though_a_worker_dies_in_the_middle_of_writing(tmp_path):
    packages, marker = Repositories(tmp_path), tmp_path / "marker"
    packages.wheel("tiny_tags", "1.0", code="TAG = '№'")
    cluster = Cluster(tmp_path)
    server = Server(tmp_path, **cluster.settings)
    server.env |= packages.variables
    with cluster, server, Gate() as gate:
        folder = Folder(server)
        book = folder.workbook()
        shared = Repository(folder, "helpers")
        shared.commit({"labels.py": "import tiny_tags\ndef tagged(n):\n    return tiny_tags.TAG + str(n)\n"})
        choice = {"python_packages": {"tiny-tags": ""}, "shared_code": shared.pin()}
        book.edit({"op": "set_environment", "choice": choice, "base": {}})
        book.edit({"op": "set_acceleration", "accelerate": False})
        book.import_dataset("numbers", folder.dataset("numbers", {"n": list(reversed(range(ROWS)))}))
        book.set_code("global:python", GLOBAL_CODE.format(marker=str(marker)))
        squares = f"pd.DataFrame({{'n': range({ROWS})}}).eval('square = n * n')"
        book.python("squares", f"import pandas as pd\ndef squares():\n    return {squares}")
        book.python("labelled", LABELLED.format(wait=gate.wait), saved=True)
        dataset = folder.find("labelled")
        build = book.api.post("/builds", {"datasets": [dataset]})
        job = book.api.get(f"/builds/{build['id']}")["jobs"][0]["id"]

        gate.expect()
        assert "Registered app Flintbook" in cluster.log("master") and "Launching executor" not in cluster.log("master")
        gate.release()

        def has_ended():
            return book.api.get(f"/jobs/{job}")["finished_at"]

        eventually(lambda: (marker.exists() and marker.read_text()) or has_ended())
        assert not has_ended(), book.api.get(f"/jobs/{job}")["failure"]
        eventually(lambda: list(server.home.glob("modules/*/staging/**/_temporary/attempt_*/part-00002-*")), 40)
        (victim,) = (w for w in cluster.workers if int(marker.read_text()) in [p.pid for p in cluster.family(w)])
        cluster.kill(victim)

        done = finished(book.api, job)
        assert done["status"] == "succeeded", done["failure"]
        saved = book.api.http.get(f"/transactions/{done['transaction']}/download", params={"format": "parquet"})
    assert pq.read_table(io.BytesIO(saved.content)).to_pylist() == [
        {"n": n, "square": n * n, "label": f"№{n} {datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=n)}"}
        for n in range(ROWS)
    ]
