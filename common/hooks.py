"""A hook is a typed call from a package to one above it, which it may not import. flintbook/wiring.py connects all."""

from collections.abc import Callable
from typing import Generic, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class NotWired(RuntimeError):
    def __init__(self) -> None:
        super().__init__("Nothing is connected to this hook. Connect it in flintbook/wiring.py.")


class Guard(Generic[Arguments, Result]):
    """A guard is one function that decides about a write. Without it, the write fails."""

    function: Callable[Arguments, Result] | None = None

    def connect(self, function: Callable[Arguments, Result]) -> None:
        if self.function:
            raise RuntimeError("This guard has its function already, and a second would replace it.")
        self.function = function

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if self.function is None:
            raise NotWired
        return self.function(*args, **kwargs)


class Notice(Generic[Arguments]):
    """A notice tells its listeners of a change, in order, inside the database transaction that makes the change."""

    listeners: tuple[Callable[Arguments, None], ...] = ()

    def connect(self, *listeners: Callable[Arguments, None]) -> None:
        self.listeners += listeners

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        if not self.listeners:
            raise NotWired
        for listener in self.listeners:
            listener(*args, **kwargs)
