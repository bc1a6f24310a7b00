"""Where Java's class-data archive of Spark is. With one, a JVM maps Spark's classes instead of parsing them."""

import hashlib
import os
from pathlib import Path

from builds.modules.java import java_home
from runtime.spark.driver import jars_folder

SUFFIX = ".jsa"


def cache_folder() -> Path:
    """Holds only what can be made again and says nothing of any home, so all of an account's homes share it."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "flintbook")
    return Path(os.environ.get("FLINTBOOK_CACHE") or default).expanduser().resolve()


def archive_file() -> Path:
    """It may not exist yet. The name follows all that Java checks before it accepts an archive."""
    files = [java_home() / "lib" / "modules", *sorted(jars_folder().glob("*.jar"))]
    identity = [(str(file), (status := file.stat()).st_size, int(status.st_mtime)) for file in files]
    return cache_folder() / f"spark-{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}{SUFFIX}"
