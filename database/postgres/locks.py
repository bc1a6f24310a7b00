"""One advisory lock guards writing, and the others make one process the engine."""

import asyncio
import threading
from contextvars import ContextVar
from dataclasses import dataclass, field

# A lock's key is two numbers. The first says what it is for.
FIXED, ENGINE = 0x464C_0001, 0x464C_0002
WRITE = f"{FIXED}, 1"
LEASE = f"{FIXED}, 2"
ACCEPTING_JOBS = f"{FIXED}, 3"
STANDING_BY = f"{FIXED}, 4"
# An engine's open transactions share this lock, so that its successor can find and end them.
ENGINE_WRITING = f"{ENGINE}, 0"


class LeaseLost(asyncio.CancelledError):
    """Another process may be the engine now. This exception is a cancellation, so that no error handler catches it."""


@dataclass(frozen=True)
class Fence:
    """A fence lets transactions begin only while the lease's session holds the lock `key`."""

    key: str
    closed: threading.Event = field(default_factory=threading.Event)


# The fence covers the whole process, so that no thread of the engine can be forgotten.
fence: Fence | None = None
# The web server or the command that shares the engine's process sets this to bypass the fence.
exempt = ContextVar("exempt", default=False)


def fence_in_force() -> Fence | None:
    return None if exempt.get() else fence
