"""Installs an environment's packages. It runs in the sandbox, since a package's set-up code is users' code."""
