"""Every user has these templates. Raise a template's version with any change to it."""

from textwrap import dedent
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from workbook.templating.definition import TemplateContent
from workbook.templating.placing import Release


def _template(
    title: str, description: str, tags: str, name: str, code: str, *parameters: dict[str, Any], language: str = "sql"
) -> Release:
    step = {
        "name": name,
        "language": language,
        "code": dedent(code).lstrip("\n"),
        "inputs": [{"alias": "dataset", "source": "dataset"}],
    }
    dataset = {"name": "dataset", "type": "dataset", "label": "Dataset"}
    content = {"description": description, "tags": tags.split(), "parameters": [dataset, *parameters], "steps": [step]}
    return Release(uuid5(NAMESPACE_URL, f"flintbook:{name}"), title, 1, TemplateContent.model_validate(content))


def _column(name: str, label: str, type: str = "column") -> dict[str, Any]:
    return {"name": name, "type": type, "label": label, "source": "dataset"}


def _keyword(name: str, label: str, *options: str) -> dict[str, Any]:
    return {"name": name, "type": "select", "label": label, "options": options, "default": options[0], "unquoted": True}


_ALL = (
    _template(
        "Filter rows by value",
        "Keeps the rows where a column has one of the values.",
        "filter where",
        "filtered",
        """
        SELECT * FROM dataset
        WHERE {{{column}}} {{{test}}} ({{{values}}})
        """,
        _column("column", "Column"),
        _keyword("test", "Test", "IN", "NOT IN"),
        {"name": "values", "type": "list", "label": "Values"},
    ),
    _template(
        "Filter rows by number",
        "Keeps the rows where a column compares with a number.",
        "filter where threshold",
        "compared",
        """
        SELECT * FROM dataset
        WHERE {{{column}}} {{{comparison}}} {{{number}}}
        """,
        _column("column", "Column"),
        _keyword("comparison", "Comparison", ">", ">=", "=", "!=", "<=", "<"),
        {"name": "number", "type": "number", "label": "Number"},
    ),
    _template(
        "Summarise by group",
        "One row for each group, with the count, sum, mean, minimum and maximum of a column.",
        "aggregate summarize",
        "summarised",
        """
        SELECT {{{groups}}},
          count(*) AS row_count,
          sum({{{column}}}) AS total,
          avg({{{column}}}) AS mean,
          min({{{column}}}) AS minimum,
          max({{{column}}}) AS maximum
        FROM dataset
        GROUP BY {{{groups}}}
        ORDER BY {{{groups}}}
        """,
        _column("groups", "Group by", "columns"),
        _column("column", "Column"),
    ),
    _template(
        "Top N per group",
        "The first rows of each group, in the order of a column. Rows that tie for the last place are all kept.",
        "rank window",
        "top_per_group",
        """
        SELECT * FROM (
          SELECT *, rank() OVER (
            PARTITION BY {{{groups}}} ORDER BY {{{column}}} {{{direction}}} NULLS LAST
          ) AS rank_in_group
          FROM dataset
        )
        WHERE rank_in_group <= {{{count}}}
        """,
        _column("groups", "Group by", "columns"),
        _column("column", "Order by"),
        _keyword("direction", "Direction", "DESC", "ASC"),
        {"name": "count", "type": "number", "label": "Rows per group", "default": "3"},
    ),
    _template(
        "Deduplicate",
        "One row for each key: the first in the order of a column. Among rows that tie, it may be any.",
        "distinct duplicates clean",
        "deduplicated",
        """
        SELECT * EXCEPT (place_among_duplicates) FROM (
          SELECT *, row_number() OVER (
            PARTITION BY {{{keys}}} ORDER BY {{{column}}} {{{direction}}} NULLS LAST
          ) AS place_among_duplicates
          FROM dataset
        )
        WHERE place_among_duplicates = 1
        """,
        _column("keys", "Key", "columns"),
        _column("column", "Order by"),
        _keyword("direction", "Direction", "DESC", "ASC"),
    ),
    _template(
        "Histogram",
        "Plots how a column's finite values are spread, and returns the bins. Spark counts, so any size will do.",
        "plot chart distribution",
        "histogram",
        """
        import matplotlib.pyplot as plt
        from pyspark.sql import functions as F


        def histogram(dataset):
            column, bins = {{{column}}}, {{{bins}}}
            if not isinstance(bins, int) or not 1 <= bins <= 1000:
                raise ValueError("Bins must be a whole number from 1 to 1,000.")
            value = F.col("`" + column.replace("`", "``") + "`").cast("double").alias("value")
            values = dataset.select(value).where(F.abs("value") < float("inf"))
            low, high = values.agg(F.min("value"), F.max("value")).first()
            if low is None:
                raise ValueError(f"{column} has no finite values.")
            width = (high - low) / bins or 1.0
            place = F.least(F.floor((F.col("value") - low) / width), F.lit(bins - 1))
            counts = dict(values.groupBy(place).count().collect())
            rows = [(low + at * width, low + (at + 1) * width, counts.get(at, 0)) for at in range(bins)]
            plt.bar([row[0] for row in rows], [row[2] for row in rows], width, align="edge", log={{{logarithmic}}})
            plt.xlabel(column, parse_math=False)
            plt.ylabel("Rows")
            plt.show()
            return spark.createDataFrame(rows, "low double, high double, row_count long")
        """,
        _column("column", "Column"),
        {"name": "bins", "type": "number", "label": "Bins", "default": "20"},
        {"name": "logarithmic", "type": "boolean", "label": "Logarithmic scale", "default": False},
        language="python",
    ),
)

BUILT_IN = {release.id: release for release in _ALL}
