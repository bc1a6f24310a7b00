"""Sail's errors are reworded, so that the user knows what Sail can't do and where it can be done."""

import re

from pyspark.errors import PySparkException, PythonException
from pyspark.errors.exceptions.connect import SparkConnectException, UnsupportedOperationException

from runtime.nodes.sources import NodeError
from runtime.sail.lacking import REMEDY, lacking

MISSING_COLUMN = re.compile(r"attribute ObjectName\((.*)\) is missing from the schema: cannot resolve attribute")
NAME = re.compile(r'Identifier\("(.*?)"\)')
NEEDS_JVM = {
    "JVM_ATTRIBUTE_NOT_SUPPORTED",
    "NOT_IMPLEMENTED",
    "CONTEXT_UNAVAILABLE_FOR_REMOTE_CLIENT",
    "SESSION_OR_CONTEXT_NOT_EXISTS",
}


def reworded(error: BaseException) -> BaseException:
    better = _reword(error)
    return better.with_traceback(error.__traceback__) if better else error


def _reword(error: BaseException) -> NodeError | None:
    if isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "pyspark":
        return lacking(re.sub(r" \(.*", "", str(error)))
    if isinstance(error, AttributeError) and getattr(error.obj, "__name__", "") == "pyspark":
        return lacking(f"pyspark.{error.name}")
    if isinstance(error, UnsupportedOperationException):
        return lacking(_text(error))
    if isinstance(error, SparkConnectException) and not isinstance(error, PythonException):
        # A user's mistake can't be told from a feature that Sail lacks.
        return NodeError(f"{_text(error)}.\nThe fast environment runs Sail. If Spark takes this, choose {REMEDY}.")
    if isinstance(error, PySparkException) and error.getCondition() in NEEDS_JVM:
        return lacking(", ".join((error.getMessageParameters() or {}).values()) or "SparkContext")
    return None


def _text(error: SparkConnectException) -> str:
    text = str(error).strip().removeprefix("invalid argument: ").rstrip(".")
    return MISSING_COLUMN.sub(lambda found: f"There is no column named “{'.'.join(NAME.findall(found[1]))}”", text)
