"""This package holds all that is particular to Spark in a JVM: starting it, lending a session and attaching to one."""
