"""A merge and a build whose requests go to the two web processes in turn, and to both at once."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.server import eventually
from tests.support.workbooks import Folder, Workbook, finished


def on_both_at_once(server, api, path, body):
    """Neither request may write until both have arrived. The answers, with a success first."""
    with ThreadPoolExecutor(2) as threads:
        with server.holding_the_write_lock() as waiting:
            sent = [threads.submit(api.http.post, path, json=body) for _ in server.urls]
            eventually(lambda: len(waiting()) >= 2, timeout=30)
        answers = [each.result() for each in sent]
    assert {answer.request.url.port for answer in answers} == set(server.ports)
    return sorted(answers, key=lambda answer: answer.status_code)


def test_a_merge_and_a_build_that_reach_both_web_processes_each_happen_once(server):
    folder = Folder(server)
    api, master = folder.api, folder.workbook()
    master.import_dataset("raw", folder.dataset("raw", {"n": [1, 2]}))
    master.sql("total", "SELECT sum(n) AS n FROM raw", saved=True)
    master.succeed()
    total = folder.find("total")

    def versions():
        return api.get(f"/datasets/{total}/history")["total"]

    master.post("/branches", {"name": "dev"})
    dev = Workbook(api, master.id, "dev")
    dev.set_code("total", "SELECT sum(n) * 10 AS n FROM raw")
    dev.succeed()
    merge = f"/merges/{dev.post('/merges', {})['id']}"
    revision, before = master.get("/graph")["revision"], versions()
    seen = api.get(merge)["version"]
    merged, repeated = on_both_at_once(server, api, f"{merge}/complete", {"version": seen})
    assert (merged.status_code, repeated.status_code) == (200, 409)
    assert master.get("/graph")["revision"] != revision
    assert [each["status"] for each in master.get("/merges")] == ["merged"]
    assert (master.rows("total"), master.state("total")["stale"], versions()) == ([["30"]], [], before + 1)

    folder.dataset("raw", {"n": [1, 2, 3]})
    assert master.state("total")["stale"]
    answers = on_both_at_once(server, api, "/builds", {"datasets": [total]})
    jobs = [finished(api, job["id"]) for answer in answers for job in answer.raise_for_status().json()["jobs"]]
    assert sorted(job["status"] for job in jobs) == ["skipped", "succeeded"]
    assert (master.rows("total"), master.state("total")["stale"], versions()) == ([["60"]], [], before + 2)
