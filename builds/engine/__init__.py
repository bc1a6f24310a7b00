"""Claims queued jobs, runs them on Spark modules and commits their results. One engine at a time holds the lease."""
