"""Many users browse and edit while builds run: python -m benchmarks.many_users [RUN]... [--seconds N]

With no RUN named, release 0.1.0 serves fifty users, and then this checkout serves fifty and two hundred.
"""

import argparse
import asyncio
import statistics
from collections import Counter
from tempfile import TemporaryDirectory

from benchmarks.many_users import first_release
from benchmarks.many_users.scene import set_scene
from benchmarks.many_users.tabs import play
from tests.support.server import Server
from tests.support.team import Team

FIRST = "0.1.0"
RUNS = {"single": (Server, 50), "crowd": (Server, 200), "team": (Team, 50)}
# Both releases' users ask for these, at the same pace.
READS = ("List a folder", "Search", "Read 200 rows", "Open a workbook's graph", "List builds")
TARGET = 0.1


def percentile_95(times: list[float]) -> float:
    return sorted(times)[int(0.95 * len(times))]


def report(seconds: dict[str, list[float]]) -> float:
    """Returns the 95th percentile of the reads."""
    reads = [time for kind in READS for time in seconds[kind]]
    print("| Request | Count | Median | 95% | Slowest |\n|---|---|---|---|---|")
    for kind, times in [*sorted(seconds.items()), ("All five reads", reads)]:
        figures = statistics.median(times), percentile_95(times), max(times)
        print(f"| {kind} | {len(times)} | " + " | ".join(f"{1000 * figure:,.0f} ms" for figure in figures) + " |")
    return percentile_95(reads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=[FIRST, "single", "crowd"], help=", ".join([FIRST, *RUNS]))
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    faults, reads = [], {}
    for name in options.runs:
        print(f"\n{name}", flush=True)
        if name == FIRST:
            reads[name] = report(first_release.play(options.seconds))
            continue
        setup, users = RUNS[name]
        with TemporaryDirectory() as folder, setup(folder) as server:
            urls = server.urls if isinstance(server, Team) else [server.url]
            record = asyncio.run(play(urls, set_scene(server, users), options.seconds))
            log = server.log.read_text()
        reads[name] = report({**record.seconds, "From an edit to its text in a tab": record.delays})
        print(f"{users} users, {len(record.sent)} edits, {len(record.failures)} failures, builds: {record.builds}")
        faults += record.failures + [f"A build {status}." for status in record.builds if status != "succeeded"]
        faults += [log] * ("Traceback" in log)
    if {FIRST, "single"} <= reads.keys():
        ratio = reads["single"] / reads[FIRST]
        print(f"\nReads take {ratio:.3f} of {FIRST}'s time at the 95th percentile. The target is {TARGET}.")
        faults += ["The target was missed."] * (ratio > TARGET)
    assert not faults, Counter(faults)


if __name__ == "__main__":
    main()
