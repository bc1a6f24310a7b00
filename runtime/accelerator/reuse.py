"""A job that brings a translation runs here. Neither PySpark nor pandas is imported for it."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq

from runtime.accelerator.database import Database
from runtime.accelerator.translation import KeptOnSpark, Translation
from runtime.incremental.shapes import continued
from runtime.protocol import SPARK_SCHEMA, Outcome, Request, input_behind
from runtime.results import part_file, write_preview


def run_translated(request: Request, on_progress: Callable[[float], None]) -> Outcome | None:
    """Returns None if the job must take the way through Spark. `on_progress` hears the share that is done."""
    if request.translation is None:
        return None
    translation, staging = Translation.from_json(request.translation), Path(request.staging)
    if translation.input_types != input_types(request.inputs):
        return None
    database = Database(request.inputs, request.limits, on_progress)
    outcome = Outcome(returned="table", engine="duckdb")
    try:
        if not request.plan.save:
            return replace(outcome, truncated=write_preview(database.head(translation), staging))
        outcome, [files] = continued(outcome, translation.continuable, request.plan, request.inputs)
        database.reading(files).write(translation, part_file(staging, 0))
    except KeptOnSpark:
        return None
    return replace(outcome, origins=translation.origins)


def input_types(inputs: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Returns a digest of all from which Spark takes each input's columns."""

    def digest(file: str) -> str:
        schema = pq.read_schema(file)
        own = (schema.metadata or {}).get(SPARK_SCHEMA) or repr(
            [(each.name, str(each.type)) for each in schema]
        ).encode()
        return hashlib.sha256(own).hexdigest()

    return {key: digest(files[0]) if files else "" for key, files in inputs.items() if input_behind(key) == key}
