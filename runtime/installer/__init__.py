"""The installer adds an environment's packages, in the sandbox, since a package's set-up code is users' code."""
