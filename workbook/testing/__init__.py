"""The tests of a node are held in the graph, run as jobs, and guard merges into protected branches."""
