"""Builds that meet on one dataset."""

from builds.jobs import queue
from builds.models import Job
from builds.planning import batch


def start(plant, name, **options):
    return batch.start(plant.ada, batch.BuildRequest(datasets=[plant.ids[name]], **options))


def test_a_build_that_looks_up_to_date_waits_for_the_job_that_is_rewriting_its_input(plant):
    start(plant, "b")
    plant.work()
    start(plant, "a", force=True)
    builds = [start(plant, "b", strategy=strategy) for strategy in ("selected", "ancestors")]
    plant.work()
    assert [dict(build.jobs.values_list("name", "status")) for build in builds] == [
        {"b": "succeeded"},
        {"a": "skipped", "b": "skipped"},
    ]


def test_a_reader_takes_the_first_writers_data_if_the_second_is_canceled(plant):
    start(plant, "b")
    plant.work()
    first, second = (start(plant, "a", force=True) for _ in range(2))
    reader = start(plant, "b", strategy="selected", force=True)
    queue.request_cancel(Job.objects.filter(build=second))
    assert list(plant.ready()) == ["a"]
    plant.work()
    [read] = reader.jobs.get().provenance["reads"].values()
    assert read["transaction"] == str(first.jobs.get().writes.get().transaction_id)
