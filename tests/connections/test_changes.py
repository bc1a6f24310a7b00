"""What is said and shown stays true while syncs, exports and their connections are changed."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.core.management import CommandError

from builds.engine import job_lifecycle
from builds.planning import batch
from builds.planning.pipeline import Pipeline
from catalog import datasets, history, moving, resources, trash
from catalog.models import MASTER
from common.errors import Blocked, Refused
from connections import defining
from health import checks
from health.rules import CheckDefinition
from tests.support.commands import call_command
from tests.support.sources import Source

# No test here logs in with this URL.
URL = "postgresql://loader@127.0.0.1:1/shop"


def test_an_export_is_up_to_date_only_by_its_latest_send(desk, tmp_path, monkeypatch):
    def block(*_):
        raise Blocked("It was blocked.", by="a check")

    def roll_back(*versions):
        for version in versions:
            history.roll_back(desk.admin, version.dataset_id, MASTER, version.pk)

    def assert_sends_again():
        assert there.read_text().split() == ["n", "2"]
        assert [cause.kind for cause in Pipeline(MASTER, []).causes.get(export, ())] == ["sent"]
        desk.built(export)
        assert there.read_text().split() == ["n", "1"]
        assert desk.build(export).status == "skipped"

    (there := tmp_path / "out" / "totals.csv").parent.mkdir()
    export = desk.export(desk.connect(f"file://{there.parent}"), totals := desk.dataset({"n": [1]}), file=there.name)
    desk.built(export)
    first, first_send = desk.head(totals), desk.head(export)

    desk.dataset({"n": [2]}, totals)
    with monkeypatch.context() as patch:
        patch.setattr(datasets, "require_checks", block)
        desk.failure(export)
    roll_back(first)
    assert_sends_again()

    desk.dataset({"n": [2]}, totals)
    desk.built(export)
    roll_back(first, first_send)
    assert_sends_again()


def test_raw_files_are_not_sent_even_if_they_are_parquet(desk, tmp_path):
    files = [tmp_path / f"{name}.parquet" for name in ("prices", "salaries")]
    for file in files:
        pq.write_table(pa.table({file.stem: [1]}), file)
    raw = datasets.create_dataset(desk.admin, "raw", desk.project.pk)
    export = desk.export(desk.connect(f"file://{tmp_path}"), raw.pk, file="out.csv")
    assert desk.failure(export) == "The input raw has no data on master."
    datasets.commit(desk.admin, raw, MASTER, datasets.stage(files, table=False))
    assert desk.failure(export) == "Its input is not a table, so nothing was sent."


def test_the_commands_say_what_the_next_build_discards(desk, tmp_path):
    def connect(source, *options):
        return call_command("connection", "/Shop/db", "--url", source.url, *options)

    def sync(*options):
        return call_command("sync", path, "--from", "/Shop/db", "--table", "orders", "--cursor", "id", *options)

    old, new = Source("sqlite", tmp_path), Source("sqlite", tmp_path)
    for source, values in ((old, "(1), (2)"), (new, "(3)")):
        source.run("CREATE TABLE orders (id INTEGER)", f"INSERT INTO orders VALUES {values}")
    orders = desk.dataset({"id": [9]})
    path = resources.path_of(datasets.open_dataset(desk.admin, orders).resource)
    connect(old)
    assert "The next build replaces its rows" in sync()
    desk.built(orders)
    assert not json.loads(sync("--json"))["drops_rows"]
    assert json.loads(sync("--key", "id", "--json"))["drops_rows"]
    assert "replaces" not in sync()

    assert "The next build replaces the rows of file 0" in connect(new)
    assert json.loads(connect(old, "--json"))["drops_rows"] == []
    assert json.loads(connect(new, "--json"))["drops_rows"] == ["file 0"]
    assert desk.build(orders).said == "It read 1 row. That replaces the 2 rows that the dataset had."


@pytest.mark.parametrize(
    "command",
    [
        ["connection", "/Shop/db", "--url", URL],
        ["sync", "/Shop/orders", "--from", "/Shop/file 0", "--table", "orders"],
        ["export_dataset", "/Shop/out", "--dataset", "/Shop/file 1", "--to", "/Shop/file 0", "--table", "out"],
    ],
)
def test_a_command_for_a_branch_does_not_change_master(desk, command):
    desk.connect(URL)
    desk.dataset({"n": [1]})
    with pytest.raises(CommandError, match="same on every branch"):
        call_command(*command, "--branch", "trial")
    assert not resources.find(desk.admin, command[1])


@pytest.mark.parametrize("change", ["trashed", "stopped", "handed over", "saved again"])
def test_a_running_job_is_canceled_once_it_can_not_commit(desk, change):
    connection, other = desk.connect(URL), desk.connect(URL)
    orders, bystander = (desk.sync(connection, table="orders") for _ in range(2))
    build = batch.start(desk.admin, batch.BuildRequest(datasets=[orders, bystander]))
    for job in build.jobs.all():
        job_lifecycle.begin(job_lifecycle.prepare(job), None)
    {
        "trashed": lambda: trash.trash(desk.admin, [orders]),
        "stopped": lambda: defining.stop_syncing(desk.admin, orders),
        "handed over": lambda: desk.sync(other, orders, table="orders"),
        "saved again": lambda: desk.sync(connection, orders, table="orders"),
    }[change]()
    canceled = build.jobs.filter(cancel_requested=True).values_list("writes__dataset", flat=True)
    assert list(canceled) == [orders] * (change != "saved again")


def test_jobs_go_by_the_present_names(desk):
    export = desk.export(desk.connect(URL), totals := desk.dataset({"n": [1]}), table="totals")
    for dataset, name in ((export, "publish"), (totals, "totals")):
        moving.rename(desk.admin, dataset, name)
    job = batch.start(desk.admin, batch.BuildRequest(datasets=[export])).jobs.get()
    assert (job.name, job.read_inputs()[0].name) == ("publish", "totals")


def test_an_export_does_not_feed_the_sync_above_it(desk, tmp_path):
    (inbox := tmp_path / "shared" / "inbox").mkdir(parents=True)
    (inbox / "monday.csv").write_text("id,amount\n1,5\n")
    returns, outer = desk.sync(desk.connect(f"file://{inbox}"), files="*.csv"), desk.connect(f"file://{inbox.parent}")
    assert "would read inbox/all.csv" in desk.failure(desk.export(outer, returns, file="inbox/all.csv"))
    assert len(desk.built(desk.export(outer, returns, file="all.csv"))) == 1
    assert [file.name for file in inbox.iterdir()] == ["monday.csv"]


def test_an_export_takes_no_check_that_would_look_at_its_sends(desk, tmp_path):
    export = desk.export(desk.connect(f"file://{tmp_path}"), desk.dataset({"n": [1]}), file="n.csv")
    with pytest.raises(Refused, match="Put this check on the dataset that it sends"):
        checks.add_checks(
            desk.admin, [export], CheckDefinition(rule={"kind": "row_count", "minimum": 9}, blocking=True)
        )
    assert checks.add_checks(desk.admin, [export], CheckDefinition(rule={"kind": "job_status"}))
