"""The measurements of benchmarks.planning, on rows that are created in bulk."""

import gc
import random
import sys
import time
from collections.abc import Callable
from functools import partial
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from builds.jobs import listing
from builds.jobs.listing import BuildFilter
from builds.models import Build, Job, JobOutput, JobSpec
from builds.planning import batch
from builds.planning.batch import BuildRequest
from builds.planning.pipeline import Pipeline
from builds.planning.provenance import Provenance, Read
from builds.specs import InputRef, Logic, Output, Spec
from catalog import resources
from catalog.models import MASTER, Ancestry, Dataset, DatasetBranch, Resource, Transaction
from runtime.protocol import Plan

SIZES = (1_000, 10_000)
MAX_RATIO = 12
ROUNDS = 3
BUILDS = 100_000
LOGIC = Logic(fingerprint="same", parts={})

# The parents of dataset `at` of `size`. Dataset 0 is an upload, and every other lies between it and the last.
SHAPES: dict[str, Callable[[int, int], list[int]]] = {
    "chain": lambda at, size: [at - 1],
    "fan-in": lambda at, size: list(range(1, at)) if at == size - 1 else [0],
    "mesh": lambda at, size: sorted({at - 1, *random.Random(at).choices(range(at), k=2)}),
}


def make_pipeline(user: User, shape: str, size: int) -> list[UUID]:
    """All built, and then the upload changed."""
    project = resources.create_project(user, f"{shape} {size}")
    made = Resource.objects.bulk_create(Resource(kind="dataset", name=f"d{n}", parent=project) for n in range(size))
    ids, heads = [resource.pk for resource in made], [uuid4() for _ in made]
    Ancestry.objects.bulk_create(
        Ancestry(ancestor_id=above, descendant_id=pk, distance=distance)
        for pk in ids
        for distance, above in enumerate([pk, project.pk])
    )
    Dataset.objects.bulk_create(Dataset(resource_id=pk) for pk in ids)
    specs, written = [], [Transaction(id=heads[0], dataset_id=ids[0], branch=MASTER, content_hash="new")]
    for at in range(1, size):
        parents = SHAPES[shape](at, size)
        refs = tuple(InputRef(key=f"d{n}", name=f"d{n}", dataset=ids[n]) for n in parents)
        outputs = (Output(key=f"d{at}", name=f"d{at}", dataset=ids[at]),)
        spec = Spec(project.pk, f"d{at}", f"d{at}", 1, outputs, Plan(steps=()), refs, LOGIC)
        specs.append(JobSpec(branch=MASTER, output_id=ids[at], **JobSpec.columns(spec)))
        reads = {f"d{n}": Read(transaction=heads[n], content_hash="old") for n in parents}
        source = Provenance(logic=LOGIC, reads=reads).model_dump(mode="json")
        written.append(
            Transaction(id=heads[at], dataset_id=ids[at], branch=MASTER, content_hash="old", provenance=source)
        )
    JobSpec.objects.bulk_create(specs)
    Transaction.objects.bulk_create(written)
    DatasetBranch.objects.bulk_create(DatasetBranch(dataset_id=t.dataset_id, name=MASTER, head=t) for t in written)
    return ids


def measure(work: Callable[[], int], expected: int) -> tuple[float, int]:
    """The least processor time of a few rounds, and the number of queries."""
    times = []
    for _ in range(ROUNDS):
        gc.collect()
        with CaptureQueriesContext(connection) as queries:
            started = time.process_time()
            found = work()
            times.append(time.process_time() - started)
        assert found == expected, (found, expected)
    return min(times), len(queries)


def count_stale() -> int:
    return len(Pipeline(MASTER, []).causes)


def count_planned(user: User, target: UUID) -> int:
    return sum(entry.status == "planned" for entry in batch.preview(user, BuildRequest(datasets=[target])))


def count_listed(user: User, wanted: BuildFilter) -> int:
    return len(listing.page(user, wanted)[0])


def scales(user: User, shape: str) -> bool:
    results: dict[str, list[tuple[float, int]]] = {"staleness": [], "plan": []}
    for size in SIZES:
        with transaction.atomic():
            last = make_pipeline(user, shape, size)[-1]
            results["staleness"].append(measure(count_stale, size - 1))
            results["plan"].append(measure(partial(count_planned, user, last), size - 1))
            transaction.set_rollback(True)
    for name, ((small, few), (large, many)) in results.items():
        print(f"{shape:7}{name:10}{small:7.3f} s{large:7.3f} s  ratio {large / small:4.1f}  queries {few} and {many}")
    return all(large / small <= MAX_RATIO and few == many for (small, few), (large, many) in results.values())


@transaction.atomic
def list_builds(user: User) -> None:
    ids = make_pipeline(user, "chain", 1000)
    specs = [JobSpec.columns(spec.as_spec()) for spec in JobSpec.objects.all()]
    builds = Build.objects.bulk_create(
        (Build(user=user, interactive=False, branch=MASTER, status="succeeded") for _ in range(BUILDS)), 5000
    )
    jobs = (Job(build=b, turn=b.pk, status="succeeded", **specs[b.pk % len(specs)]) for b in builds)
    Job.objects.bulk_create(jobs, 5000)
    JobOutput.objects.bulk_create((JobOutput(job=job, dataset_id=job.outputs[0]["dataset"]) for job in jobs), 5000)
    cases = {
        "first page": (user, BuildFilter(), 50),
        "last page": (user, BuildFilter(before=builds[50].pk), 50),
        "one dataset": (user, BuildFilter(dataset=ids[1]), 50),
        "a branch with none": (user, BuildFilter(branch="other"), 0),
        "a user who can view none": (User.objects.create(username="stranger"), BuildFilter(), 0),
    }
    for name, (reader, wanted, expected) in cases.items():
        seconds, _ = measure(partial(count_listed, reader, wanted), expected)
        print(f"{BUILDS:,} builds, {name}: {seconds * 1000:.0f} ms")


def main() -> None:
    user = User.objects.create(username="planner")
    met = [scales(user, shape) for shape in SHAPES]
    list_builds(user)
    if not all(met):
        sys.exit(f"The queries grew, or the time grew more than {MAX_RATIO} times.")
