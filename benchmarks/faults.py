"""Breaks a server at random moments, and checks it after each: python -m benchmarks.faults --rounds 200 --seed 0"""

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.crashes.faults import FAULTS
from tests.crashes.fuse import FusedServer
from tests.crashes.loads import KILLS
from tests.crashes.rounds import Rig, Round
from tests.crashes.work import OPERATIONS

# In a user and mount namespace, which needs no root and which nothing else sees. $0 is the folder.
ON_SMALL_DISK = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs -o size=192m none "$0" && "$@"']
LOG_TAIL = 6000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0, help="that of the first round")
    parser.add_argument("--step", type=int, default=1, help="between seeds: 4 keeps the fault, 5 the operation")
    parser.add_argument("--commits", type=int, default=len(KILLS), help="further rounds, of kills inside a commit")
    parser.add_argument("--output", type=Path, help="also write the rounds to this file, as JSON")
    parser.add_argument("--folder", type=Path, help="keep the server's home and log here, and mount nothing")
    options = parser.parse_args()
    if options.folder:
        seeds = range(options.seed, options.seed + options.rounds * options.step, options.step)
        return play(options.folder, seeds, options.commits, options.output)
    with TemporaryDirectory() as folder:
        (home := Path(folder) / "home").mkdir()
        mounted = [*ON_SMALL_DISK, str(home)]
        can_mount = shutil.which("unshare") and not subprocess.run([*mounted, "true"], capture_output=True).returncode
        again = [sys.executable, "-m", "benchmarks.faults", *sys.argv[1:], "--folder", folder]
        return subprocess.run([*(mounted if can_mount else []), *again]).returncode


def play(folder: Path, seeds: range, commits: int, output: Path | None) -> int:
    rounds = []
    with FusedServer(folder, DATABASE_URL="") as server:
        rig = Rig(server)
        print(f"The full disk is {rig.disk.name}.")
        seeded = [partial(rig.play, seed) for seed in seeds]
        for each in [*seeded, *(partial(rig.kill_in_commit, number) for number in range(commits))]:
            logged = server.log.stat().st_size
            rounds.append(played := each())
            print(describe(played), flush=True)
            if played.broken:
                print(server.log.read_bytes()[logged:][-LOG_TAIL:].decode(errors="replace"), flush=True)
        print(table(rounds[: len(seeds)]))
        orphans = rig.collect()
        print(f"Files that nothing needs, after a collection: {len(orphans)}", *orphans, sep="\n")
        rig.work.check()
        print(server.cli("verify").stdout, end="")
    if output:
        output.write_text(json.dumps([asdict(played) for played in rounds]))
    return int(bool(orphans) or any(played.broken for played in rounds))


def describe(played: Round) -> str:
    what = f"{played.operation}{' on Spark' * played.spark}, {played.step}{'' if played.inside else ' (outside)'}"
    verdict = f"BROKEN {played.broken}" if played.broken else "ok"
    return f"{played.seed:5} {played.fault:6} {what:34} {played.seconds:5.1f} s  {verdict}  {played.told[:110]!r}"


def table(rounds: Sequence[Round]) -> str:
    def cell(chosen: Sequence[Round]) -> str:
        counts = [[True] * len(chosen), *([getattr(r, name) for r in chosen] for name in ("inside", "told", "broken"))]
        return " / ".join(str(sum(map(bool, count))) for count in counts)

    lines = ["\nRounds / inside the operation / that it did not go through / with a promise broken\n"]
    lines += [f"| | {' | '.join(OPERATIONS)} |", "|---" * (len(OPERATIONS) + 1) + "|"]
    for fault in FAULTS:
        cells = (cell([r for r in rounds if (r.fault, r.operation) == (fault, name)]) for name in OPERATIONS)
        lines.append(f"| {fault} | {' | '.join(cells)} |")
    return "\n".join([*lines, f"\nIn all: {cell(rounds)}, in {sum(r.seconds for r in rounds):.0f} s."])


if __name__ == "__main__":
    sys.exit(main())
