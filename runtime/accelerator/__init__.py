"""The accelerator runs a plan on DuckDB, if Spark has analysed it and all of it is on the allow-list."""
