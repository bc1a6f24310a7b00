"""Templates: code with parameters, and the nodes that are rendered from it."""
