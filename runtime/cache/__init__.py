"""This package is a kernel's side of the ancestor cache. It chooses a job's entries, and writes and reads them."""
