"""This package holds what the commands share: finding a server, calling its API, and waiting for a build."""
