"""A job gets its inputs' new rows here, and its result is staged on top of the versions that it continues."""

from dataclasses import replace
from pathlib import Path

from builds.engine.job_lifecycle import PreparedJob
from builds.jobs.increment_notes import REBUILD_TO_ACCEPT
from builds.modules import Input
from builds.planning.increments import ASKED, NOTHING_NEW
from builds.planning.provenance import made_from
from catalog import datasets, growth
from catalog.models import Transaction
from common.errors import Refused
from runtime.protocol import OUTPUT_FOLDER, Outcome, Plan, Step, new_rows_of, previous_rows_of
from table_queries.key_matching import RepeatedKey

ONE_ROW_FOR_EACH_KEY = "The code should keep one row for each key, also when a rebuild gives it all rows as one batch."
NOT_CONTINUABLE = "Its last job left nothing to continue."
READS_OUTSIDE = "It reads outside data, which may have changed for any row."


def with_new_rows(prepared: PreparedJob, scratch: Path) -> tuple[Plan, list[Input]]:
    """Returns the plan and the inputs as the module gets them. It may write files to `scratch`."""
    plan, positions = prepared.plan, prepared.increment.positions
    if plan.keeps_history:
        taking = {ref.key for ref in prepared.job.read_inputs() if ref.new_rows}
        plan = replace(plan, steps=tuple(map(_reading_new_rows, plan.steps)))
    else:
        plan = replace(plan, continues=_query_digest(prepared.heads) if positions and not plan.outside else "")
        taking = set(positions) if plan.continues else set()
    new = [
        _new_rows(each, prepared.read[each.key], positions.get(each.key), scratch / str(number))
        for number, each in enumerate(prepared.inputs)
        if each.key in taking
    ]
    return plan, [*prepared.inputs, *new, *_previous(prepared)]


def settled(prepared: PreparedJob, outcome: Outcome) -> Outcome:
    """Says what the job did. Only whether it continued an unchanged query is taken from the module."""
    plan, why, outcome = prepared.plan, prepared.increment.why_in_full, replace(outcome, summary="")
    if not plan.save or outcome.failure:
        return replace(outcome, incremental=False, why_in_full="", query_digest="")
    if plan.keeps_history:
        return replace(outcome, incremental=not why, why_in_full=why, query_digest="")
    if plan.outside:
        return replace(outcome, incremental=False, why_in_full=READS_OUTSIDE, query_digest="")
    if outcome.incremental and not why and _query_digest(prepared.heads):
        return replace(outcome, why_in_full="")
    return replace(outcome, incremental=False, why_in_full=why or outcome.why_in_full or NOT_CONTINUABLE)


def stage(prepared: PreparedJob, outcome: Outcome, results: Path, number: int) -> datasets.Staged:
    """Stages the output of this number. A job that computed all rows of grown inputs may have only added some."""
    staged, head = _stage(prepared, outcome, results, number), prepared.heads[number]
    # Outside data can grow while no input does.
    reasons = ("", ASKED, NOTHING_NEW) if prepared.plan.outside else ("", ASKED)
    may_have_grown = staged.base is None and prepared.increment.why_in_full in reasons
    return growth.recognised(staged, head) if head and may_have_grown else staged


def _stage(prepared: PreparedJob, outcome: Outcome, results: Path, number: int) -> datasets.Staged:
    plan = prepared.plan
    if _has_the_same_rows(prepared, outcome, prepared.heads[number]):
        return datasets.stage([], append_to=prepared.heads[number])
    folder = results / OUTPUT_FOLDER.format(number) if plan.outputs else results
    files = sorted(path for path in folder.rglob("*") if not path.is_dir())
    replaces = plan.keeps_history and plan.write.mode == "replace"
    base = prepared.heads[number] if outcome.incremental and not replaces else None
    if base and number in prepared.increment.ahead:
        files = []
    is_table = outcome.returned != "files" if files or not base else base.columns is not None
    which = f"{plan.outputs[number]}: " if plan.outputs else ""
    try:
        if plan.write.mode != "merge" or not files:
            return datasets.stage(files, table=is_table, append_to=base, root=folder, widen=True)
        if not is_table:
            raise Refused("Raw files have no key to merge by. Append them, or return a table.")
        return datasets.stage_merge(files, base, plan.write.key)
    except datasets.SchemaChanged as change:
        # The types of a table without rows may be guesses, and no row is lost with them.
        if base and base.row_count == 0:
            return _stage(prepared, replace(outcome, incremental=False), results, number)
        raise Refused(f"{which}{change} {REBUILD_TO_ACCEPT}") from None
    except RepeatedKey as repeat:
        raise Refused(f"{which}{repeat} {ONE_ROW_FOR_EACH_KEY}") from None
    except Refused as refusal:
        raise Refused(f"{which}{refusal}") from None


def _has_the_same_rows(prepared: PreparedJob, outcome: Outcome, head: Transaction | None) -> bool:
    """All rows at once may come in another order than increments gave, and the nodes below would take them anew."""
    is_repeated = prepared.increment.why_in_full == NOTHING_NEW and not prepared.job.build.force
    made = made_from(head)
    return bool(is_repeated and made and made.continued and made.query_digest == outcome.query_digest != "")


def _query_digest(heads: list[Transaction | None]) -> str:
    digests = {made.query_digest if (made := made_from(head)) else "" for head in heads}
    return digests.pop() if len(digests) == 1 else ""


def _reading_new_rows(step: Step) -> Step:
    arguments = (
        replace(each, source=new_rows_of(each.source)) if each.rows == "new" else each for each in step.arguments
    )
    return replace(step, arguments=tuple(arguments))


def _new_rows(whole: Input, version: Transaction, position: int | None, scratch: Path) -> Input:
    whole = replace(whole, key=new_rows_of(whole.key))
    if position is None or not whole.files:
        return whole
    files = growth.files_after(version, position, scratch)
    names = tuple(name for name, _ in files) if whole.is_raw else ()
    return replace(whole, files=tuple(path for _, path in files), raw_names=names)


def _previous(prepared: PreparedJob) -> list[Input]:
    plan = prepared.plan
    if not plan.keeps_history or prepared.increment.why_in_full or plan.steps[-1].language == "sql":
        return []
    return [
        Input(previous_rows_of(name), str(head.pk), tuple(head.paths()))
        for name, head in zip(plan.outputs or [""], prepared.heads, strict=True)
        if head and head.columns is not None
    ]
