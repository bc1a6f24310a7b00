"""The allow-list holds for Flintbook's own settings. A query stays on Spark under any other that could matter."""

from collections.abc import Mapping

from runtime.accelerator.translation import unlisted
from runtime.spark.settings import SETTINGS

# These are read into the plan by the analyser and the optimiser, or only say how the work is divided.
HARMLESS = tuple(
    f"spark.sql.{name}"
    for name in (
        *("ansi.enabled", "ansi.doubleQuotedIdentifiers", "caseSensitive", "session.timeZone", "crossJoin.enabled"),
        *("adaptive.", "shuffle.", "files.maxPartitionBytes", "autoBroadcastJoinThreshold", "broadcastTimeout"),
        *("execution.arrow.", "execution.pyspark.", "pyspark.", "repl.", "ui.", "debug.", "warehouse.dir"),
        "codegen.cache.",
    )
)


def require_known(settings: Mapping[str, str]) -> None:
    for name, value in sorted(settings.items()):
        if SETTINGS.get(name) != value and not name.startswith(HARMLESS):
            raise unlisted(f"the setting {name}")
