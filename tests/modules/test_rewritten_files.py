"""What the server rewrites, Spark reads as it read the original."""

from builds.modules import Input
from table_queries import ParquetSource
from table_queries.hashing import content_hash
from table_queries.rewriting import rewrite
from tests.modules.harness import python, sql
from tests.modules.test_values import QUERY

EXTRAS = """
def extras(source):
    from pyspark.ml.functions import array_to_vector
    from pyspark.sql import functions as F
    return source.selectExpr(
        "*", "text COLLATE UTF8_LCASE AS caseless", "array(text COLLATE UNICODE_CI) AS texts", "array(NULL) AS voids",
        "INTERVAL '1 02' DAY TO HOUR AS hours", "INTERVAL '1-2' YEAR TO MONTH AS months", "TIME'01:02:03.4' AS clock",
        "parse_json(to_json(struct)) AS loose", "array(parse_json('1')) AS looser",
        "st_geomfromwkb(X'0101000000000000000000F03F0000000000000040', 4326) AS place",
    ).withColumn("vector", array_to_vector(F.array(F.lit(1.5))))
"""
SHOW = """
def show(t):
    return str(t.schema.json()) + str(t.selectExpr("CAST(struct(*) AS STRING) AS row").collect())
"""


def test_every_type_survives_a_rewrite_and_can_be_added_as_nulls(module):
    files = module.run(sql("source", QUERY), python("extras", EXTRAS, source="source"), save=True).files
    narrow = module.run(sql("narrow", "SELECT 5L AS long"), save=True).files
    copy, widened = module.root / "copy.parquet", module.root / "widened.parquet"
    rewrite(files, files[0], copy), rewrite(narrow, files[0], widened)
    original = ParquetSource(files)
    assert content_hash(ParquetSource([copy])) == content_hash(original)

    def shown(*paths):
        return module.run(python("show", SHOW, t="d"), inputs=[Input("d", paths[0].name, paths)]).text

    assert shown(copy) == shown(*files)
    assert f"{{5{', null' * (len(original.columns) - 1)}}}" in shown(widened, *files)


def test_variants_are_stored_alike_whatever_they_hold(module):
    queries = [f"SELECT parse_json('{value}') AS v" for value in ('{"a": 1}', '"text"')]
    first, second = (ParquetSource(module.run(sql("loose", query), save=True).files) for query in queries)
    assert first.schema == second.schema
