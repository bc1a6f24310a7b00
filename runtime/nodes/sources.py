"""Users' code is compiled under file names by which a traceback leads back to it."""

import linecache
import re
from dataclasses import dataclass

from runtime.protocol import Step


class NodeError(Exception):
    """Flintbook itself has noticed a mistake in a node. The message is complete as it stands."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Source:
    step: Step
    is_global: bool

    @property
    def code(self) -> str:
        return self.step.global_code if self.is_global else self.step.code

    @property
    def lines(self) -> list[str]:
        # `splitlines` also breaks at characters that compilers take for plain text.
        return re.split(r"\r\n?|\n", self.code)

    def line(self, number: int | None) -> str | None:
        return self.lines[number - 1].strip() if number and 0 < number <= len(self.lines) else None


class Sources(dict[str, Source]):
    def add(self, step: Step, is_global: bool = False) -> str:
        """Returns the file name to compile the code under."""
        label = "global code" if is_global else re.sub(r'[<>"\n]', "_", step.name)
        filename = f"<{label}>" if f"<{label}>" not in self else f"<{label} #{len(self)}>"
        self[filename] = source = Source(step, is_global)
        linecache.cache[filename] = (len(source.code), None, [f"{line}\n" for line in source.lines], filename)
        return filename
