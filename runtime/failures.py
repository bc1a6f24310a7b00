"""An exception becomes a failure that leads with the user's own line of code."""

import os
import re
import sys
import traceback
from dataclasses import dataclass, replace
from itertools import dropwhile
from pathlib import Path
from urllib.parse import quote

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.errors import AnalysisException, PythonException
from pyspark.errors.exceptions.captured import CapturedException

from runtime.installer.distributions import server_folders
from runtime.nodes.sources import NodeError, Source, Sources
from runtime.protocol import Failure, Step
from runtime.r.session import RError

MESSAGE_LENGTH = 4_000
DETAILS_LENGTH = 60_000
TRACEBACK_FRAMES = 30

WORKER_TRACEBACK = "Traceback (most recent call last):"
WORKER_FRAME = re.compile(r'File "(<[^"]+>)", line (\d+), in (\S+)')
CALL_SITE = re.compile(r"was called from\n(<.+>):(\d+)")
SQL_LINE = re.compile(r"\bline (\d+),? pos")
# This pattern finds where Spark's explanation ends and its plan, excerpt or stack begins.
SPARK_APPENDIX = re.compile(r";\n|\n+== (?:SQL|DataFrame)|\n\tat |\n+JVM stacktrace| SQLSTATE: \w+")
# This process starts in the module's scratch folder.
SERVER_FOLDERS = (Path.cwd().parent, Path(__file__).resolve().parent, sys.prefix, sys.base_prefix, *server_folders())


@dataclass(frozen=True)
class Frame:
    source: Source
    line: int | None
    function: str = "<module>"


def describe(error: BaseException, step: Step, sources: Sources) -> Failure:
    """`step` is the one that was running. Spark is lazy, so the fault may lie in an earlier one."""
    frames = [
        Frame(sources[frame.f_code.co_filename], line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename in sources
    ]
    message, details = _python_message(error), ""
    deeper: list[Frame] = []
    if isinstance(error, NodeError):
        message = str(error)
        if error.line:
            frames.append(Frame(Source(step, False), error.line))
    elif isinstance(error, RError):
        message = str(error)
        frames = [Frame(sources[name], line, function) for name, line, function in error.frames if name in sources]
    elif isinstance(error, SyntaxError) and error.filename and error.filename in sources:
        message = f"{type(error).__name__}: {error.msg}"
        frames.append(Frame(sources[error.filename], error.lineno))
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

    failure = Failure(
        _without_paths(message)[:MESSAGE_LENGTH],
        step.key,
        traceback="".join(map(_format, frames[-TRACEBACK_FRAMES:])),
        details=_without_paths(details)[:DETAILS_LENGTH],
    )
    if not frames:
        return failure
    last = frames[-1]
    return replace(
        failure,
        step=last.source.step.key,
        in_global_code=last.source.is_global,
        line=last.line,
        source_line=_excerpt(last),
    )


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
    return [Frame(sources[name], int(line), of) for name, line, of in WORKER_FRAME.findall(text) if name in sources]


def _spark_frames(error: CapturedException | Py4JJavaError, text: str, step: Step, sources: Sources) -> list[Frame]:
    sql_line = SQL_LINE.search(text)
    if isinstance(error, AnalysisException):
        # Spark analyses a query at once, so the fault lies in the step that is running.
        return [Frame(Source(step, False), int(sql_line[1]))] if sql_line and step.language == "sql" else []
    if (site := CALL_SITE.search(text)) and site[1] in sources:
        return [Frame(sources[site[1]], int(site[2]))]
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


def _format(frame: Frame) -> str:
    place = "Global code" if frame.source.is_global else frame.source.step.name
    function = "" if frame.function == "<module>" else f", in {frame.function}"
    return f"{place}, line {frame.line}{function}\n    {_excerpt(frame) or ''}\n"


def _without_paths(text: str) -> str:
    # A name that can't be encoded would stop the reply from being sent.
    text = text.encode(errors="backslashreplace").decode().replace("\0", "")
    for folder in SERVER_FOLDERS:
        spellings = "|".join(map(re.escape, {f"{folder}{os.sep}", quote(f"{folder}{os.sep}")}))
        text = re.sub(rf"(?:file:/*?)?(?:{spellings})(?:[\w.-]+/)*", "…/", text)
    return text
