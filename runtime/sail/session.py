"""Each kernel has a session on a Sail server of its own."""

import itertools
import re
import signal
from collections.abc import Mapping, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import grpc
from pyspark import sql
from pyspark.errors import IllegalArgumentException
from pyspark.sql.connect import logging, utils
from pyspark.sql.connect.client import ChannelBuilder
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.session import SparkSession

from runtime import sql_tokens
from runtime.module.spark_settings import replace_settings
from runtime.nodes import sql_steps
from runtime.nodes.sources import NodeError
from runtime.protocol import Plan
from runtime.sail import corrections, errors, refusals, syntax
from runtime.sail.server import PrivateServer

SETTINGS = {"spark.sql.session.timeZone": "UTC", "spark.sql.ansi.enabled": "true"}
CHANNEL_OPTIONS = [
    # Sail would compress each answer, which takes several times as long as the query.
    ("grpc.compression_enabled_algorithms_bitset", 1),
    # There is no second connection to be had. This number means never.
    ("grpc.client_idle_timeout_ms", 2**31 - 1),
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_send_message_length", -1),
]
# In Sail's grammar, whatever starts with one of these words is a query.
QUERY_WORDS = ("SELECT", "WITH", "VALUES", "TABLE", "FROM")
OFFSET = re.compile(r" at (\d+):\d+ expected")
UNION = re.compile(r"\bunion\b", re.IGNORECASE)
PINNED = "flintbook_result_"


class Channel(ChannelBuilder):
    host = "localhost"

    def __init__(self, target: str) -> None:
        super().__init__(CHANNEL_OPTIONS)
        self._target = target

    def toChannel(self) -> grpc.Channel:
        return self._insecure_channel(self._target)


class Spark(SparkSession, sql.SparkSession):
    """Spark Connect looks a view up each time that a result is used, when its name may have come to mean another."""

    _numbers = itertools.count()
    # Sail can't list its functions, so their registrations are counted.
    registrations = 0

    @property
    def udf(self) -> Any:
        self.registrations += 1
        return super().udf

    @property
    def udtf(self) -> Any:
        self.registrations += 1
        return super().udtf

    def sql(self, sqlQuery: str, *args: Any, **kwargs: Any) -> DataFrame:
        run = partial(SparkSession.sql, self)
        query = syntax.spelled_out(sqlQuery, lambda part: run(part, *args, **kwargs).columns)
        frame = self._pinned(run(query, *args, **kwargs))
        return corrections.of_union_query(frame) if UNION.search(sqlQuery) else frame

    def table(self, tableName: str) -> DataFrame:
        return self._pinned(super().table(tableName)).alias(tableName.rpartition(".")[2].strip("`"))

    def stop(self) -> None:
        """Does nothing, since later steps of the job need the session."""

    def _pinned(self, frame: DataFrame) -> DataFrame:
        """Pins a result in a view, which holds its query as analysed. A view's columns need different names."""
        if not (columns := frame.columns):
            return frame
        name = f"{PINNED}{next(self._numbers)}"
        frame.toDF(*(f"c{number}" for number in range(len(columns)))).createTempView(name)
        return self.read.table(name).toDF(*columns)


class SailSession:
    def __init__(self) -> None:
        self._server = PrivateServer()
        self.spark = spark = Spark(Channel(self._server.target))
        # The server is in this process, so a connection is never lost for a while only.
        spark.client.disable_reattachable_execute().set_retry_policies([])
        spark.conf._set_all(SETTINGS, silent=False)
        self._settings: Mapping[str, str] = {}
        # The session becomes the active one for every thread.
        SparkSession._default_session, SparkSession._active_session = spark, SimpleNamespace(session=spark)
        # A node may name a master, as it may with Apache Spark, to no effect.
        sql.SparkSession.Builder._validate_startup_urls = lambda _: None
        # PySpark's logger repeats each error in the log, as JSON.
        logging.logger.disabled = True
        # PySpark's check takes a node, which has no file, for one of PySpark's own doctests, and exits.
        utils.check_dependencies = lambda: None
        corrections.install()
        refusals.install()
        # Sail's handler would stop the server.
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    def configure(self, settings: Mapping[str, str]) -> None:
        replace_settings(self.spark, self._settings, settings)
        self._settings = settings

    def query(self, code: str, tables: Mapping[str, Any]) -> DataFrame:
        query = sql_steps.only_statement(code)
        words = [token.text for token in sql_tokens.tokens(query) if token.text != "("]
        if not words or words[0].upper() not in QUERY_WORDS:
            raise NodeError(sql_steps.ONLY_QUERIES)
        sql_steps.check_tables(tables)
        # Sail's view names are case-sensitive, so there is a view for each spelling.
        by_lower_case = {alias.lower(): table for alias, table in tables.items()}
        names = {word[1:-1] if word.startswith("`") else word for word in words} | set(tables)
        views = {name: by_lower_case[name.lower()] for name in names if name.lower() in by_lower_case}
        try:
            for name, table in views.items():
                table.createOrReplaceTempView(name)
            return self.spark.sql(query)
        except IllegalArgumentException as error:
            offset = OFFSET.search(str(error))
            line = query.encode().count(b"\n", 0, int(offset[1])) + 1 if offset else None
            raise NodeError(str(errors.reworded(error)), line) from None
        finally:
            for name in views:
                self.spark.catalog.dropTempView(name)

    def drop_views(self) -> None:
        for table in self.spark.catalog.listTables():
            if table.isTemporary and not table.name.startswith(PINNED):
                self.spark.catalog.dropTempView(table.name)

    def state(self) -> object:
        return self.spark.conf.getAll, self.spark.registrations

    def origins(self, value: Any, plan: Plan, inputs: Mapping[str, Sequence[str]]) -> None:
        """Sail does not give out its analysed plan."""

    def after_failure(self, error: BaseException) -> BaseException:
        if isinstance(error, KeyboardInterrupt):
            self.spark.interruptAll()
        return errors.reworded(error)

    def is_lost(self) -> bool:
        return False
