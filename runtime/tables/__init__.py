"""A table has three forms, Spark, pandas and Parquet, and Arrow is the exact form between them."""
