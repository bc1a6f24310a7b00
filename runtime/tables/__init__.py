"""Tables in their three forms, Spark, pandas and Parquet, with Arrow as the exact form between them."""
