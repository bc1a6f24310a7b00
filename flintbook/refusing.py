"""A command can refuse before Django has loaded, with the cause on standard error and exit code 2."""

import sys
from typing import NoReturn


def refuse(cause: str) -> NoReturn:
    print(cause, file=sys.stderr)
    raise SystemExit(2)
