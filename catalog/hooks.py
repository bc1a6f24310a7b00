"""The packages above take part in a change of files or data through these hooks. A guard raises `Refused`."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User

from catalog.models import Resource, Transaction
from catalog.staging import Staged
from common.hooks import Guard, Notice


@dataclass(frozen=True)
class BlockingChecks:
    """These checks are in force on one branch of a dataset. Finding them is cheap, and running them is slow."""

    # Each check has a key, which changes when the check does.
    keys: frozenset[Hashable]
    # This function raises `Blocked` unless the data passes all the checks.
    run: Callable[[Staged | Transaction], None]


# These three hooks are called before the change, for the file itself and for everything inside it.
guard_trashing: Guard[[Resource, User], None] = Guard()
trashing: Notice[[Resource, User]] = Notice()
deleting: Notice[[Resource, User]] = Notice()
# This hook is called before a rename or a move, for the file itself only.
guard_relocating: Guard[[Resource, User], None] = Guard()
# This hook is called after a file has got another name.
renamed: Notice[[Resource]] = Notice()
# This hook is called with a producer, after a move has brought its datasets to its folder.
datasets_gathered: Notice[[Resource, User]] = Notice()

# These two hooks take a dataset's id and the name of a branch.
find_blocking_checks: Guard[[UUID, str], BlockingChecks] = Guard()
head_moved: Notice[[UUID, str]] = Notice()
