"""Every command takes --branch, though some define what has no branches."""

from argparse import Namespace

from common.errors import Refused


def require_master(options: Namespace, what: str) -> None:
    if options.branch != "master":
        raise Refused(f"{what} is the same on every branch, so this would change master too. Leave --branch out.")
