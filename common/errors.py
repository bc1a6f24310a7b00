"""A use case refuses by raising these errors. The API turns them into responses, and commands into exit code 2."""

import errno

from runtime.refusal import Refused as Refused

DISK_FULL = "The server can't write to its disk, which is probably full."
POSTGRESQL_DISK_FULL = "53100"


class Forbidden(Refused):
    status = 403


class NotFound(Refused):
    """This error also covers what the user may not view, so that hidden and missing things look the same."""

    status = 404


class Conflict(Refused):
    status = 409


class Expired(Refused):
    """The retention has removed the data that was asked for, though its record remains."""

    status = 410


class Blocked(Refused):
    """The data may not become a branch's head. `by` names the rule that says so."""

    status = 422

    def __init__(self, message: str, by: str) -> None:
        super().__init__(message)
        self.by = by


def is_disk_full(error: BaseException) -> bool:
    """SQLite reports a quota, and a shared-memory file that can't grow, as errors of input and output."""
    cause = error.__cause__
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        or getattr(cause, "sqlite_errorname", None) in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")
        or getattr(cause, "sqlstate", None) == POSTGRESQL_DISK_FULL
    )
