"""The engine claims queued jobs, runs them on Spark modules and commits their results. Only one engine runs at once."""
