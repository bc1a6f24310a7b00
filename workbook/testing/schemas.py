"""An exported test has no real input to take its types from, so it takes them along."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyarrow.parquet as pq

from builds.jobs import job_access
from catalog import permissions
from catalog.models import Transaction
from runtime.protocol import SPARK_SCHEMA
from runtime.values.types import describe
from workbook.access import OpenBranch
from workbook.graph.model import Node
from workbook.testing.planning import Planner
from workbook.testing.verdicts import judge


def known_schemas(opened: OpenBranch, nodes: Sequence[Node]) -> dict[str, Any]:
    """Returns Spark's JSON for each table that gives these nodes their types, by node id, if the user may view it."""
    planner, ids = Planner(opened), {node.id for node in nodes}
    heads = {key: head for node in nodes for key, head in planner.datasets_behind(node).items() if head.columns}
    viewable = permissions.allowed_among(opened.user, [head.dataset_id for head in heads.values()])
    jobs = [each.job for each in judge(opened) if each.job and each.placed.node.id in ids]
    readable = job_access.with_readable_results(opened.user, jobs)
    found: dict[str, Any] = {}
    for job in jobs:
        if job.pk in readable and (findings := job.read_outcome().findings):
            found |= findings.schemas
    return found | {key: _schema(head) for key, head in heads.items() if str(head.dataset_id) in viewable}


def _schema(head: Transaction) -> Any:
    schema = pq.read_schema(head.paths()[0])
    with suppress(KeyError, ValueError):
        return json.loads((schema.metadata or {})[SPARK_SCHEMA])
    # PySpark is slow to load, and only an uploaded file needs it.
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(describe(schema)[0], prefer_timestamp_ntz=True).jsonValue()
