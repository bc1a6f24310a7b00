"""A connector is a sandboxed process that talks to one database or store of files. It alone sees the secret."""
