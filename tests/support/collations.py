"""Tables with collated columns, noted as Spark notes them in a file's footer."""

import json

import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_schema

from runtime.values.types import SPARK_SCHEMA_KEY


def collated(columns, **collations):
    table = pa.table(columns)
    noted = from_arrow_schema(table.schema).jsonValue()
    for field in noted["fields"]:
        if field["name"] in collations:
            field["metadata"] = {"__COLLATIONS": {field["name"]: f"spark.{collations[field['name']]}"}}
    return table.replace_schema_metadata({SPARK_SCHEMA_KEY: json.dumps(noted)})
