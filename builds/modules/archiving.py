"""The class-data archive is made without any user's code, since every module runs what is in it."""

import asyncio
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from builds.modules import leftovers
from builds.modules.cancelling import to_the_end
from builds.modules.class_archive import SUFFIX, archive_file
from builds.modules.host import ModuleConfig, ModuleDied
from builds.modules.java import java_home
from builds.modules.module import Module
from runtime.spark.driver import JAVA_OPTIONS, class_path

# Installations that share the folder each have their own archive, of about 200 MB.
ARCHIVES_KEPT = 3


class NotArchived(Exception):
    pass


async def make_archive() -> None:
    """Makes the archive, unless it exists or another process is making it. Cancelling leaves nothing behind."""
    archive = archive_file()
    if os.access(archive, os.R_OK):
        return
    try:
        archive.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(Timeout), FileLock(archive.with_name("making.lock"), blocking=False):
            await _make(archive, archive.with_name("making"))
    except (OSError, ModuleDied) as error:
        raise NotArchived(str(error)) from error


async def _make(archive: Path, work: Path) -> None:
    classes, made = work / "classes.txt", work / archive.name
    try:
        await to_the_end(asyncio.to_thread(_clear, work))
        await _list_classes(work / "module", classes)
        await _dump(work, classes, made)
        await to_the_end(asyncio.to_thread(_publish, made, archive))
    finally:
        await to_the_end(asyncio.to_thread(_clear, work))


async def _list_classes(folder: Path, classes: Path) -> None:
    module = Module(folder, ModuleConfig(java_options=(f"-XX:DumpLoadedClassList={classes.name}",)))
    try:
        await module.start()
        await module.spark_ready()
        if failure := await module.warm_up(rounds=1):
            raise NotArchived(failure.message)
        shutil.copyfile(folder / "scratch" / classes.name, classes)
    finally:
        await module.stop()
    # The JVM was still writing the list, so its last line may be incomplete.
    classes.write_bytes(classes.read_bytes().rpartition(b"\n")[0] + b"\n")


async def _dump(work: Path, classes: Path, made: Path) -> None:
    options = ["-Xshare:dump", f"-XX:SharedClassListFile={classes.name}", f"-XX:SharedArchiveFile={made.name}"]
    java = [str(java_home() / "bin" / "java"), *JAVA_OPTIONS, *options, "-cp", class_path()]
    with leftovers.lock_reaper_file(work) as lock, (work / "log.txt").open("w") as log:
        # The reaper does not pass on an exit code, so a marker says that Java came to its end.
        command = ["/bin/sh", "-c", '"$@" && : >complete', "dump", *java]
        reaper = subprocess.Popen(
            [sys.executable, "-m", "runtime.processes.reaper", str(lock.fileno()), *command],
            env={"PYTHONPATH": str(Path(__file__).parents[2]), "HOME": str(Path.home())},
            cwd=work,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
        lock.write(str(reaper.pid))
    try:
        await asyncio.to_thread(reaper.wait)
    finally:
        await to_the_end(asyncio.to_thread(reaper.communicate))
    if not (work / "complete").exists():
        raise NotArchived(f"Java said: {(work / 'log.txt').read_text(errors='replace')[-500:]}")


def _publish(made: Path, archive: Path) -> None:
    with made.open("rb") as file:
        os.fsync(file.fileno())
    made.chmod(0o444)
    made.replace(archive)
    newest_first = sorted(archive.parent.glob(f"spark-*{SUFFIX}"), key=lambda file: -file.stat().st_mtime)
    for old in newest_first[ARCHIVES_KEPT:]:
        old.unlink()


def _clear(work: Path) -> None:
    leftovers.end_leftovers(work / "module")
    leftovers.end_leftovers(work)
