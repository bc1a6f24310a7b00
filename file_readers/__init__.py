"""Turns files, as people save them, into Parquet that Spark reads exactly. Nothing here touches the database."""
