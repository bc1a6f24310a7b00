"""An exception becomes a failure that leads with the user's own line of code."""

import linecache
import os
import re
import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import dropwhile
from pathlib import Path
from urllib.parse import quote

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.errors import AnalysisException, PythonException
from pyspark.errors.exceptions.captured import CapturedException

from runtime import shared_code
from runtime.installer.distributions import server_folders
from runtime.nodes.sources import NodeError, Source, Sources
from runtime.protocol import Failure, Step
from runtime.r.session import RError

MESSAGE_LENGTH = 4_000
DETAILS_LENGTH = 60_000
TRACEBACK_FRAMES = 30

WORKER_TRACEBACK = "Traceback (most recent call last):"
WORKER_FRAME = re.compile(r'File "([^"]+)", line (\d+), in (\S+)')
CALL_SITE = re.compile(r"was called from\n(.+):(\d+)")
SQL_LINE = re.compile(r"\bline (\d+),? pos")
# This pattern finds where Spark's explanation ends and its plan, excerpt or stack begins.
SPARK_APPENDIX = re.compile(r";\n|\n+== (?:SQL|DataFrame)|\n\tat |\n+JVM stacktrace| SQLSTATE: \w+")
# This process starts in the module's scratch folder.
SERVER_FOLDERS = (Path.cwd().parent, Path(__file__).resolve().parent, sys.prefix, sys.base_prefix, *server_folders())


@dataclass(frozen=True)
class SharedFile:
    filename: str
    path_in_repository: str

    def line(self, number: int | None) -> str | None:
        return linecache.getline(self.filename, number or 0).strip() or None


@dataclass(frozen=True)
class Frame:
    source: Source | SharedFile
    line: int | None
    function: str = "<module>"


def describe(error: BaseException, step: Step, sources: Sources) -> Failure:
    """`step` is the one that was running. Spark is lazy, so the fault may lie in an earlier one."""
    stack = traceback.walk_tb(error.__traceback__)
    frames = _own(((frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in stack), sources)
    message, details = _python_message(error), ""
    deeper: list[Frame] = []
    if isinstance(error, NodeError):
        message = str(error)
        if error.line:
            frames.append(Frame(Source(step, False), error.line))
    elif isinstance(error, RError):
        message = str(error)
        frames = _own(error.frames, sources)
    elif isinstance(error, SyntaxError) and (
        broken := _own([(str(error.filename), error.lineno, "<module>")], sources)
    ):
        message = f"{type(error).__name__}: {error.msg}"
        frames += broken
    elif isinstance(error, CapturedException | Py4JJavaError):
        text, details = _java_texts(error)
        message = _spark_message(text)
        deeper = _worker_frames(text, sources) or _spark_frames(error, text, step, sources)
    elif isinstance(error, PythonException):
        message, details = _spark_message(str(error)), str(error)
        deeper = _worker_frames(details, sources)
    else:
        details = "".join(traceback.format_exception(error))
    frames = [frame for frame in frames if frame not in deeper] + deeper
    if frames and isinstance(frames[-1].source, SharedFile):
        message = f"{message[: MESSAGE_LENGTH // 2]} ({_place(frames[-1])})"

    failure = Failure(
        _without_paths(message)[:MESSAGE_LENGTH],
        step.key,
        traceback="".join(map(_format, frames[-TRACEBACK_FRAMES:])),
        details=_without_paths(details)[:DETAILS_LENGTH],
    )
    for frame in reversed(frames):
        if isinstance(source := frame.source, Source):
            return replace(
                failure,
                step=source.step.key,
                in_global_code=source.is_global,
                line=frame.line,
                source_line=_excerpt(frame),
            )
    return failure


def _own(stack: Iterable[tuple[str, int | None, str]], sources: Sources) -> list[Frame]:
    """Takes file names, lines and functions, and keeps those of the workbook's code and of shared code."""
    frames = []
    for filename, line, function in stack:
        if filename in sources:
            frames.append(Frame(sources[filename], line, function))
        elif path := shared_code.path_in_repository(filename):
            frames.append(Frame(SharedFile(filename, path), line, function))
    return frames


def _python_message(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"The code called exit({'' if error.code is None else repr(error.code)}) before it had finished."
    try:
        text = str(error)
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _java_texts(error: CapturedException | Py4JJavaError) -> tuple[str, str]:
    """Returns the message, and the message with its stack."""
    if isinstance(error, CapturedException):
        return error._desc, error._stackTrace or error._desc
    try:
        cause = error.java_exception
        while cause.getCause() is not None:
            cause = cause.getCause()
        return cause.getMessage() or cause.toString(), str(error)
    except Py4JError:
        return "Spark stopped answering.", ""


def _spark_message(text: str) -> str:
    if WORKER_TRACEBACK in text:
        # A Python worker's exception is the first line after the indented frames.
        lines = text.rpartition(WORKER_TRACEBACK)[2].strip("\n").split("\n")
        text = re.sub(r"^(?:\w+\.)+(?=\w+:)", "", "\n".join(dropwhile(lambda line: line.startswith(" "), lines)))
    return SPARK_APPENDIX.split(text.strip(), maxsplit=1)[0].strip().removeprefix("[USER_RAISED_EXCEPTION] ")


def _worker_frames(text: str, sources: Sources) -> list[Frame]:
    return _own(((name, int(line), function) for name, line, function in WORKER_FRAME.findall(text)), sources)


def _spark_frames(error: CapturedException | Py4JJavaError, text: str, step: Step, sources: Sources) -> list[Frame]:
    sql_line = SQL_LINE.search(text)
    if isinstance(error, AnalysisException):
        # Spark analyses a query at once, so the fault lies in the step that is running.
        return [Frame(Source(step, False), int(sql_line[1]))] if sql_line and step.language == "sql" else []
    if (site := CALL_SITE.search(text)) and (frames := _own([(site[1], int(site[2]), "<module>")], sources)):
        return frames
    if sql_line and isinstance(error, CapturedException):
        for context in error.getQueryContext():
            # Spark cuts the fragment out by Java's 16-bit characters.
            fragment, start = context.fragment().encode("utf-16-le", "replace"), 2 * context.startIndex()
            for source in reversed(sources.values()):
                if source.step.language == "sql" and source.code.encode("utf-16-le").startswith(fragment, start):
                    return [Frame(source, int(sql_line[1]))]
    return []


def _excerpt(frame: Frame) -> str | None:
    line = frame.source.line(frame.line)
    return line and line[:500]


def _place(frame: Frame) -> str:
    if isinstance(frame.source, SharedFile):
        return f"{frame.source.path_in_repository}, line {frame.line}"
    return f"{'Global code' if frame.source.is_global else frame.source.step.name}, line {frame.line}"


def _format(frame: Frame) -> str:
    function = "" if frame.function == "<module>" else f", in {frame.function}"
    return f"{_place(frame)}{function}\n    {_excerpt(frame) or ''}\n"


def _without_paths(text: str) -> str:
    # A name that can't be encoded would stop the reply from being sent.
    text = text.encode(errors="backslashreplace").decode().replace("\0", "")
    for folder in SERVER_FOLDERS:
        spellings = "|".join(map(re.escape, {f"{folder}{os.sep}", quote(f"{folder}{os.sep}")}))
        text = re.sub(rf"(?:file:/*?)?(?:{spellings})(?:[\w.-]+/)*", "…/", text)
    return text
