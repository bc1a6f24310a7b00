import re
from collections.abc import Callable, Mapping
from typing import Any

from pyspark.errors import ParseException
from pyspark.sql import DataFrame, SparkSession

from runtime import sql_tokens
from runtime.nodes.sources import NodeError
from runtime.nodes.transforms import TransformInput

ONLY_QUERIES = "A SQL node holds one query, such as SELECT or WITH. It can't create, change or set anything."
INSERT_PLAN = re.compile(r"^[ :+-]*'?InsertInto", re.MULTILINE)


def _create_view(table: DataFrame, name: str) -> None:
    table.createOrReplaceTempView("`{}`".format(name.replace("`", "``")))


def run_query(
    spark: SparkSession,
    code: str,
    tables: Mapping[str, Any],
    create_view: Callable[[DataFrame, str], None] = _create_view,
) -> DataFrame:
    query = only_statement(code)
    state = spark._jsparkSession.sessionState()
    parser, catalog = state.sqlParser(), state.catalog()
    if INSERT_PLAN.search(parser.parsePlan(query).treeString()):
        raise NodeError(ONLY_QUERIES)
    try:
        parser.parseQuery(query)
    except ParseException:
        raise NodeError(ONLY_QUERIES) from None
    check_tables(tables)
    try:
        for alias, table in tables.items():
            create_view(table, alias)
        return spark.sql(query)
    finally:
        # The query has been analysed by now. `spark.catalog` would also drop the table from the cache.
        for alias in tables:
            catalog.dropTempView(alias)


def only_statement(code: str) -> str:
    """Finds only where statements end. Spark's own parser says whether the text is a query."""
    tokens = sql_tokens.tokens(code)
    end = len(code)
    while tokens and tokens[-1].text == ";":
        end = tokens.pop().start
    if not tokens:
        raise NodeError("There is no query to run.")
    if separator := next((token for token in tokens if token.text == ";"), None):
        line = code.count("\n", 0, separator.start) + 1
        raise NodeError("A SQL node holds one query, but more follows this semicolon.", line)
    return code[:end]


def check_tables(tables: Mapping[str, Any]) -> None:
    seen: dict[str, str] = {}
    for alias, table in tables.items():
        if isinstance(table, TransformInput):
            raise NodeError(f"SQL can read only tables, but {table.why_no_table}")
        if not isinstance(table, DataFrame):
            what = "nothing" if table is None else f"a {type(table).__name__}"
            raise NodeError(f"SQL can read only tables, but “{alias}” returned {what}.")
        if (other := seen.setdefault(alias.lower(), alias)) != alias:
            raise NodeError(f"SQL ignores case, so it can't tell the inputs “{other}” and “{alias}” apart. Rename one.")
