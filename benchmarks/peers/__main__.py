"""Times Flintbook beside Jupyter, Dagster and DuckDB: python -m benchmarks.peers [ROW...] [--alone] [--rounds N]"""

import argparse
import asyncio
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.peers.environments import peers_python
from benchmarks.peers.rows import Figure, Rows
from builds.modules.archiving import make_archive

# The rows run in this order. The first has a server of its own, and the last stops the one that the others share.
ROWS = (
    *("scheduled", "memory", "build-1m", "build-10m", "dataframes", "unaccelerated", "build-100m", "previews"),
    "up-to-date",
)
ONLY_IF_NAMED = {"build-100m"}


def main() -> None:
    options = _read_options()
    chosen = set(options.rows) or set(ROWS) - ONLY_IF_NAMED
    if not options.alone:
        peers_python()
    # As on any server that has once been idle.
    asyncio.run(make_archive())
    figures: list[Figure] = []
    troubles: list[str] = []
    lines = ["| Work | Flintbook | Peer | Ratio | Target |", "|---|---|---|---|---|"]
    with tempfile.TemporaryDirectory() as folder:
        rows = Rows(Path(folder), options.rounds)
        try:
            for row in (row for row in ROWS if row in chosen):
                with _noting_failure(row, troubles):
                    figures += getattr(rows, row.replace("-", "_"))()
        finally:
            rows.stop_server()
        for figure in (figure for figure in figures if not (options.alone and figure.is_outside)):
            with _noting_failure(figure.peer, troubles):
                lines.append(_compare(figure, troubles))
    print("", *lines, "", *troubles, sep="\n")
    raise SystemExit(bool(troubles))


def _read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument(
        "rows", metavar="ROW", nargs="*", help=f"any of {', '.join(ROWS)} (default: all but build-100m)"
    )
    parser.add_argument("--alone", action="store_true", help="time no peer but DuckDB, which checks the results")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="take each build's median of N (default: 3)")
    options = parser.parse_args()
    for unknown in set(options.rows) - set(ROWS):
        parser.error(f"There is no row named {unknown}.")
    if options.rounds < 1:
        parser.error("There must be at least one round.")
    return options


@contextmanager
def _noting_failure(what: str, troubles: list[str]) -> Iterator[None]:
    """A run is long, so one failure does not cost the other figures."""
    try:
        yield
    except Exception as error:
        traceback.print_exc()
        troubles.append(f"{what} failed: {str(error)[:300]}")


def _compare(figure: Figure, troubles: list[str]) -> str:
    theirs = figure.time_peer()
    ratio = f"{figure.seconds / theirs:.3f}"
    if figure.target and figure.seconds / theirs > figure.target:
        troubles.append(f"{figure.work} missed its target.")
        ratio = f"**{ratio}, missed**"
    return (
        f"| {figure.work} | {figure.seconds:.2f} s | {figure.peer}, {theirs:.2f} s | {ratio} | {figure.target or ''} |"
    )


if __name__ == "__main__":
    main()
