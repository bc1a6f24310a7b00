"""A command locates the home folder here, before it has loaded Django."""

import os
from pathlib import Path


def locate_home() -> Path:
    home = Path(os.environ.get("FLINTBOOK_HOME") or "~/.flintbook").expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "run").mkdir(mode=0o700, exist_ok=True)
    return home
