"""Java's class-data archive lets a JVM map Spark's classes instead of parsing them. These functions locate it."""

import hashlib
import os
from pathlib import Path

from builds.modules.java import java_home
from runtime.spark.driver import jars_folder

SUFFIX = ".jsa"


def cache_folder() -> Path:
    """Returns the folder that all of an account's homes share. Its files can be made again and reveal no home."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "flintbook")
    return Path(os.environ.get("FLINTBOOK_CACHE") or default).expanduser().resolve()


def archive_file() -> Path:
    """Returns the archive's path, which may not exist yet. The name covers all that Java checks in an archive."""
    files = [java_home() / "lib" / "modules", *sorted(jars_folder().glob("*.jar"))]
    identity = [(str(file), (status := file.stat()).st_size, int(status.st_mtime)) for file in files]
    return cache_folder() / f"spark-{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}{SUFFIX}"
