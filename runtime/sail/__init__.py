"""Sail is a Spark Connect server with no JVM. Each kernel runs one of its own, in its own process."""
