"""Column lineage and the accelerator both read Spark's plans, each of which is fetched in one round trip."""

import json
from functools import cache
from pathlib import Path
from typing import Any, Literal

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from runtime.plans.trees import Tree, decode

CODEGEN = "org.apache.spark.sql.catalyst.expressions.codegen"


def describe(frame: DataFrame, phase: Literal["analysed", "optimised"]) -> Tree | None:
    """Returns None if the plan is too large, or the optimiser fails, as it does at an error among constants."""
    try:
        text = _describer(frame.sparkSession._jvm).plan(frame._jdf, phase == "optimised")
        return json.loads(text, object_hook=decode) if text else None
    except (PySparkException, Py4JError, RecursionError):
        return None


def settings_of(frame: DataFrame) -> dict[str, str]:
    """Returns the SQL settings that were given a value, by the server, a profile or a node."""
    return dict(json.loads(_describer(frame.sparkSession._jvm).settings(frame._jdf)))


@cache
def _describer(jvm: Any) -> Any:
    """Spark compiles the source as it does its own generated code, and keeps the class for later kernels."""
    source = Path(__file__).with_name("Describer.java").read_text()
    code = getattr(jvm, f"{CODEGEN}.CodeAndComment")(source, jvm.PythonUtils.toScalaMap({}))
    return getattr(jvm, f"{CODEGEN}.CodeGenerator").compile(code)._1().generate(None)
