"""Completion and hover help for Python come from one sandboxed process that starts on first use."""

import atexit
import json
import math
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from builds.environments import checkouts
from builds.environments.models import Pin
from builds.modules.sandbox import sandboxed
from common.errors import Refused
from workbook.code.python_syntax import function_names, read_signature
from workbook.code.text import Edit, apply, line_starts

# The first request about a large library has to parse it.
TIMEOUT_SECONDS = 30
MAX_SOURCE_LENGTH = 200_000

_TYPES = {"spark": "_SparkDataFrame", "pandas": "_PandasDataFrame", "transform": "_TransformInput"}
_PRELUDE = """from pandas import DataFrame as _PandasDataFrame
from pyspark.sql import DataFrame as _SparkDataFrame, SparkSession as _SparkSession
from runtime.nodes.transforms import TransformInput as _TransformInput, Transforms
spark: _SparkSession
Transforms = Transforms(None)
"""


@dataclass(frozen=True)
class Completion:
    label: str
    # The kind is module, class, instance, function, param, keyword, property or statement.
    kind: str
    detail: str


@dataclass(frozen=True)
class Help:
    signature: str
    doc: str


class Assistant:
    """Lines count from 1 and columns from 0, in UTF-16 code units. Any failure gives an empty answer."""

    def __init__(self, timeout: float = TIMEOUT_SECONDS) -> None:
        self.timeout = timeout
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._cleanup = ExitStack()
        self._shared_code = Path()
        self._checked_out: Sequence[Pin] | None = None

    def complete(
        self, code: str, global_code: str, inputs: Mapping[str, str], line: int, column: int, pins: Sequence[Pin] = ()
    ) -> list[Completion]:
        reply = self._ask("complete", code, global_code, inputs, line, column, pins)
        return [Completion(**each) for each in reply or [] if each["label"] not in (*_TYPES.values(), "_SparkSession")]

    def hover(
        self, code: str, global_code: str, inputs: Mapping[str, str], line: int, column: int, pins: Sequence[Pin] = ()
    ) -> Help | None:
        reply = self._ask("hover", code, global_code, inputs, line, column, pins)
        return Help(**reply) if reply else None

    def stop(self) -> None:
        if process := self._process:
            process.kill()
        with self._lock:
            self._discard()

    def _ask(
        self,
        action: str,
        code: str,
        global_code: str,
        inputs: Mapping[str, str],
        line: int,
        column: int,
        pins: Sequence[Pin],
    ) -> Any:
        if len(code) + len(global_code) > MAX_SOURCE_LENGTH:
            return None
        source, cursor = _typed_source(code, global_code, inputs, _offset(code, line, column))
        starts = line_starts(source[:cursor])
        request = {"action": action, "source": source, "line": len(starts), "column": cursor - starts[-1]}
        if not self._lock.acquire(timeout=self.timeout):
            return None
        try:
            return self._exchange(request | {"seconds": math.ceil(self.timeout)}, pins)
        finally:
            self._lock.release()

    def _exchange(self, request: dict[str, object], pins: Sequence[Pin]) -> Any:
        process = self._running()
        request["shared_code"] = str(self._check_out(pins))
        assert process.stdin and process.stdout
        watchdog = threading.Timer(self.timeout, process.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())
        except (OSError, ValueError):
            self._discard()
            return None
        finally:
            watchdog.cancel()

    def _check_out(self, pins: Sequence[Pin]) -> Path:
        """The process serves everyone, and code can lead Jedi to any folder. So it has only the asker's shared code."""
        folder = self._shared_code / checkouts.FOLDER
        if pins != self._checked_out:
            self._checked_out = None
            with suppress(FileNotFoundError):
                shutil.rmtree(folder)
            with suppress(Refused):
                checkouts.write(pins, folder, (".py", ".pyi"))
            self._checked_out = pins
        return folder

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self._discard()
            scratch = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="flintbook-assist-")))
            self._shared_code = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="flintbook-code-")))
            self._checked_out = None
            launch = sandboxed([sys.executable, "-m", "runtime.assist"], scratch, read=[self._shared_code])
            # The process ends when its input closes, so it can't outlive the server. Ctrl-C is for the server alone.
            self._process = self._cleanup.enter_context(
                subprocess.Popen(
                    launch.command,
                    env=launch.environment,
                    cwd=scratch,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    start_new_session=True,
                )
            )
            self._cleanup.callback(self._process.kill)
        return self._process

    def _discard(self) -> None:
        self._process = None
        with suppress(BrokenPipeError):
            self._cleanup.close()


def _offset(code: str, line: int, column: int) -> int:
    starts = line_starts(code)
    index = min(max(line, 1), len(starts)) - 1
    text = code[starts[index] : [*starts, len(code)][index + 1]].rstrip("\r\n")
    before = text.encode("utf-16-le", "surrogatepass")[: max(column, 0) * 2]
    return starts[index] + len(before.decode("utf-16-le", "surrogatepass"))


def _typed_source(code: str, global_code: str, inputs: Mapping[str, str], cursor: int) -> tuple[str, int]:
    """Returns one module in which the inputs have types, and the cursor's position in it."""
    types = {alias: _TYPES.get(kind) for alias, kind in inputs.items()}
    edits = []
    parameters = set()
    for name in function_names(code):
        found = read_signature(code, name)
        for parameter in found[0].parameters if found else ():
            parameters.add(parameter.name)
            first, *rest = parameter.tokens
            if types.get(parameter.name) and not (rest and rest[0].text == ":"):
                edits.append(Edit(first.end, first.end, f": {types[parameter.name]}"))
    # In a console the inputs are plain variables.
    variables = "".join(f"{alias}: {kind or 'object'}\n" for alias, kind in types.items() if alias not in parameters)
    head = f"{_PRELUDE}{global_code}\n\n{variables}"
    return head + apply(code, edits), len(head) + cursor + sum(len(edit.text) for edit in edits if edit.start < cursor)


_shared = Assistant()
atexit.register(_shared.stop)
complete = _shared.complete
hover = _shared.hover
