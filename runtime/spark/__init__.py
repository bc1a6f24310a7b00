"""All that is particular to a Spark driver in a JVM: starting it, lending a session, attaching to one."""
