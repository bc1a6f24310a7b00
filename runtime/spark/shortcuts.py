"""These shortcuts spare PySpark work that it would repeat for every column and input. They change no result."""

import sys
from collections.abc import Callable
from functools import cache, wraps
from itertools import islice
from pathlib import Path
from traceback import walk_stack
from typing import Any

import pyspark
from py4j.java_gateway import JavaClass, JavaMember, JavaObject, JVMView
from pyspark.errors import utils
from pyspark.sql import DataFrame

PYSPARK_FOLDER = str(Path(pyspark.__file__).parent)
SQL = "org.apache.spark.sql"


def install() -> None:
    JVMView.__getattr__ = _remembering(JVMView.__getattr__, JavaClass)
    JavaClass.__getattr__ = _remembering(JavaClass.__getattr__, JavaMember)
    utils._capture_call_site = _call_site


def create_view(table: DataFrame, name: str) -> None:
    """Runs the command of `createOrReplaceTempView`, which would first plan and report it as if it were a query."""
    jvm = table.sparkSession._jvm
    none, no_items, no_pairs, temporary, no_schema_mode = _constants(jvm)
    view = getattr(jvm, f"{SQL}.catalyst.TableIdentifier")(name)
    # The view has no columns, comment, collation, properties or text of its own, and replaces any of its name.
    described = (view, no_items, none, none, no_pairs, none, table._jdf.logicalPlan(), False, True)
    command = getattr(jvm, f"{SQL}.execution.command.CreateViewCommand")
    command(*described, temporary, no_schema_mode, True, no_items).run(table.sparkSession._jsparkSession)


@cache
def _constants(jvm: JVMView) -> list[JavaObject]:
    empty = ("scala.None", "scala.collection.immutable.Nil", "scala.collection.immutable.Map$EmptyMap")
    names = (*empty, f"{SQL}.catalyst.analysis.LocalTempView", f"{SQL}.catalyst.analysis.SchemaUnsupported")
    return [getattr(getattr(jvm, f"{name}$"), "MODULE$") for name in names]


def _remembering(look_up: Callable[[Any, str], Any], lasting: type) -> Callable[[Any, str], Any]:
    """Py4J asks the JVM what a name means each time that it is used, though a class or a method stays what it is."""

    @wraps(look_up)
    def remembered(owner: Any, name: str) -> Any:
        found = look_up(owner, name)
        if isinstance(found, lasting):
            vars(owner)[name] = found
        return found

    return remembered


def _call_site(depth: int) -> str:
    """Names the lines that called PySpark. Its own function imports IPython for that, anew in every kernel."""
    places = (f"{frame.f_code.co_filename}:{line}" for frame, line in walk_stack(sys._getframe(1)))
    return "\n".join(islice((place for place in places if not place.startswith(PYSPARK_FOLDER)), depth))
