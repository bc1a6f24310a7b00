"""A kernel's side of the ancestor cache: which entries a job may use, and writing and reading them."""
