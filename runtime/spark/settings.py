import os

PARQUET_SETTINGS = {
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.parquet.writeLegacyFormat": "false",
    # Shredding gives each file a schema of its own, by the variants that it happens to hold.
    "spark.sql.variant.writeShredding.enabled": "false",
}
# Spark skips rows by a footer's ranges and dictionaries, which Arrow writes without NaN, and where -0.0 is not 0.0.
READ_EVERY_ROW = {f"parquet.filter.{by}.enabled": "false" for by in ("stats", "dictionary", "columnindex", "bloom")}
SETTINGS = {
    **PARQUET_SETTINGS,
    "spark.app.name": "Flintbook",
    "spark.authenticate": "true",
    "spark.log.level": "WARN",
    "spark.scheduler.mode": "FAIR",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.ui.retainedJobs": "200",
    "spark.ui.retainedStages": "400",
    # Each query's plan is put into words for the web UI, even when that is off.
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.streaming.ui.enabled": "false",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.timeType.enabled": "true",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    # This rule fails at a correlated subquery over a union, and a dataset of several files is read as a union.
    "spark.sql.optimizer.excludedRules": "org.apache.spark.sql.catalyst.optimizer.PushProjectionThroughUnion",
    # With a class loader for each session, every job would compile its generated code anew.
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.codegen.useIdInClassName": "false",
    "spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version": "2",
    # A reused worker would carry one job's Python state into the next.
    "spark.python.worker.reuse": "false",
}
ONE_MACHINE_SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.sql.shuffle.partitions": str(2 * (os.cpu_count() or 1)),
    # Vectored reading starts threads for each file, which pays only on a remote store.
    "spark.hadoop.parquet.hadoop.vectored.io.enabled": "false",
    "spark.python.daemon.module": "runtime.spark.udf_daemon",
}
