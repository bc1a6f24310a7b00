"""No data becomes a head until it has passed the branch's blocking checks, which never run under the write lock."""

from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import ParamSpec, TypeVar
from uuid import UUID

from django.db import transaction

from catalog import hooks
from catalog.models import DatasetBranch, Transaction
from catalog.staging import Staged
from common.errors import Conflict

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

MAX_TRIES = 5


@dataclass
class _Write:
    passed: set[Hashable] = field(default_factory=set)
    unchecked: list[tuple[hooks.BlockingChecks, Staged | Transaction]] = field(default_factory=list)


_write: ContextVar[_Write | None] = ContextVar("write", default=None)


def moves_heads(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Takes the place of `transaction.atomic` on the outermost function that may move a head.

    If the function meets checks that its data has not passed, its transaction is rolled back, the checks run with no
    lock held, and it is called again. So it must change nothing but the database.
    """
    atomic = transaction.atomic(function)

    @wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if _write.get():
            return atomic(*args, **kwargs)
        token = _write.set(write := _Write())
        try:
            for _ in range(MAX_TRIES):
                with transaction.atomic():
                    result = function(*args, **kwargs)
                    if not write.unchecked:
                        return result
                    transaction.set_rollback(True)
                while write.unchecked:
                    write.passed |= _run(*write.unchecked.pop(0))
        finally:
            _write.reset(token)
        raise Conflict("The blocking checks kept changing while they were evaluated, so nothing was written.")

    return checked


def run_checks(dataset_id: UUID, branch: str, staged: Staged) -> Staged:
    """Runs the slow checks ahead of the commit, for a writer whose own thread must stay free."""
    return replace(staged, passed_checks=_run(hooks.find_blocking_checks(dataset_id, branch), staged))


def require_checks(dataset_branch: DatasetBranch, content: Staged | Transaction) -> None:
    """Keeps the transaction from committing unless the data has passed the checks that are in force now."""
    write = _write.get()
    if write is None:
        raise RuntimeError("A head can move only inside a function that is marked @moves_heads.")
    checks = hooks.find_blocking_checks(dataset_branch.dataset_id, dataset_branch.name)
    ahead = content.passed_checks if isinstance(content, Staged) else frozenset()
    if not _passes(checks, content) <= write.passed | ahead:
        write.unchecked.append((checks, content))


def _run(checks: hooks.BlockingChecks, content: Staged | Transaction) -> frozenset[Hashable]:
    checks.run(content)
    return _passes(checks, content)


def _passes(checks: hooks.BlockingChecks, content: Staged | Transaction) -> frozenset[Hashable]:
    return frozenset((key, content.content_hash) for key in checks.keys)
