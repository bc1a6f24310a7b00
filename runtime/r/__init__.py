"""For R steps, the job's kernel drives an IRkernel of its own, and hands tables over as one binary file a column."""
