"""The readers turn files, as people save them, into Parquet that Spark reads exactly. They use no database."""
