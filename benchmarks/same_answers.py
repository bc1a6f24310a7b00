"""Compares the accelerator's answers with Spark's: python -m benchmarks.same_answers --queries 20000 --seed 0

Spark starts as a module's does, and runs its generated code. To save time it has the smaller buffers and the options
in tests/accelerator/jvm.py, and most queries run with adaptive execution off and one shuffle partition. Of the random
queries, 6% keep a module's values for those two, and 4% have no broadcast joins. `--tpch` changes nothing.

To repeat query N alone, give `--first N --queries 1`.
"""

import argparse
import itertools
import multiprocessing
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing.util import Finalize
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, TypeVar

from pyspark.sql import SparkSession

from runtime.accelerator.translation import KeptOnSpark
from runtime.spark.driver import Address
from tests.accelerator import tpch
from tests.accelerator.engines import Engines
from tests.accelerator.generator.expressions import FORMS
from tests.accelerator.generator.queries import deck, query
from tests.accelerator.generator.tally import Tally
from tests.accelerator.generator.trials import DIFFERENT, Trials, Verdict
from tests.accelerator.jvm import attach, running_jvm
from tests.accelerator.sweep import sweep

T = TypeVar("T")
PROGRESS_EVERY = 250


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--queries", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the number of the first query")
    parser.add_argument("--processes", type=int, default=2, help="all share one JVM")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--forms", action="store_true", help="instead, try every form on extreme values, row by row")
    instead.add_argument("--tpch", type=float, metavar="SCALE", help="instead, run the 22 queries of TPC-H")
    options = parser.parse_args()
    cores = max(options.processes, 2)
    with running_jvm(cores, quick=not options.tpch) as address, TemporaryDirectory() as folder:
        run = run_tpch if options.tpch else run_forms if options.forms else run_queries
        return int(not run(options, address, folder))


def run_queries(options: argparse.Namespace, address: Address, folder: str) -> bool:
    tally, started = Tally(), time.monotonic()
    numbers = range(options.first, options.first + options.queries)
    for verdict in spread(try_query, ((address, folder, options.seed, n) for n in numbers), options.processes):
        tally.verdicts.append(verdict)
        if verdict.outcome == DIFFERENT:
            print(f"\n{verdict.reason}\n", flush=True)
        if (done := len(tally.verdicts)) % PROGRESS_EVERY == 0 or done == len(numbers):
            print(
                f"{done:,} queries in {time.monotonic() - started:.0f} s, {len(tally.differences)} differ", flush=True
            )
    print(f"\n{tally}")
    # Only a run that has the whole deck can be expected to exercise every entry.
    has_deck = options.first == 0 and options.queries >= len(deck(options.seed))
    return not tally.differences and not (has_deck and tally.unexercised)


def run_forms(options: argparse.Namespace, address: Address, folder: str) -> bool:
    forms = [form for each in FORMS.values() for form in each]
    jobs = [(address, folder, options.seed, form, ansi) for form in forms for ansi in (True, False)]
    rows = left = wrong = 0
    for done, (own_rows, own_left, complaint) in enumerate(spread(try_form, jobs, options.processes), 1):
        rows, left, wrong = rows + own_rows, left + own_left, wrong + bool(complaint)
        if complaint or done % 100 == 0:
            print(complaint or f"{done:,} of {len(jobs):,} sweeps", flush=True)
    print(f"{len(forms):,} forms in both modes: {rows:,} rows, {left:,} left to Spark, {wrong} sweeps differ")
    return not wrong


def run_tpch(options: argparse.Namespace, address: Address, folder: str) -> bool:
    tpch.load(engines := engines_at(address, folder), options.tpch)
    print("| Query | Rows | Translating and DuckDB, s | Spark, s | |\n|---|---|---|---|---|")
    wrong = 0
    for number in tpch.NUMBERS:
        text, started = tpch.query(number, options.tpch), time.monotonic()
        try:
            ours, between = engines.database.fetch(engines.translate(text)), time.monotonic()
            theirs, ended = engines.on_spark(text), time.monotonic()
            tpch.require_same(number, ours, theirs)
            print(
                f"| {number} | {ours.num_rows:,} | {between - started:.2f} | {ended - between:.2f} | same |", flush=True
            )
        except (KeptOnSpark, AssertionError) as error:
            wrong += 1
            print(f"| {number} | | | | {str(error) or 'The answers differ.'} |", flush=True)
    return not wrong


def spread(work: Callable[..., T], jobs: Iterable[tuple[Any, ...]], processes: int) -> Iterator[T]:
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(work, *zip(*jobs, strict=True), chunksize=4)
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def session_at(address: Address) -> SparkSession:
    return attach(address)


@cache
def engines_at(address: Address, folder: str) -> Engines:
    return Engines(session_at(address), mkdtemp(dir=folder))


@cache
def trials_at(address: Address, folder: str, seed: int) -> Trials:
    trials = Trials(session_at(address), Path(mkdtemp(dir=folder)), seed)
    # A worker runs no `atexit`, and would wait for ever for the thread that watches DuckDB.
    Finalize(trials, trials.close, exitpriority=0)
    return trials


def try_query(address: Address, folder: str, seed: int, number: int) -> Verdict:
    return trials_at(address, folder, seed).verdict(query(seed, number))


def try_form(address: Address, folder: str, seed: int, form: str, ansi: bool) -> tuple[int, int, str]:
    """Returns the number of rows, the number that DuckDB left to Spark, and what went wrong."""
    (engines := engines_at(address, folder)).ansi(ansi)
    name = f"{form} with ANSI {'on' if ansi else 'off'}"
    try:
        result = sweep(engines, form, seed=seed)
    except Exception as error:
        return 0, 0, f"{name}: {error!r:.500}"
    shown = "".join(
        f"\n  of {row}: DuckDB gives {ours!r}, and Spark {theirs!r}"
        for row, ours, theirs in itertools.islice(result.differences, 5)
    )
    return result.rows, len(result.left_to_spark), shown and name + shown


if __name__ == "__main__":
    sys.exit(main())
