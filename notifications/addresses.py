"""Links start with the server's own address, and a webhook's address may hold a login. Both are handled here."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from django.conf import settings

USUAL = "http://localhost:8000"
MASK = "****"
UNREADABLE = (
    "Enter a valid URL, which starts with http:// or https://. In a password, write @ / ? # as %40 %2F %3F %23."
)
# The pattern matches more than a valid login, so that a mistyped one is hidden too.
_LOGIN = re.compile(r"^(?P<scheme>[^/@]*//|)(?P<login>[^/?#]*|[^/:\[]*:(?!\d+/|//).*?)(?=@)")


def note_own(address: str) -> None:
    """Stores the server's address in a file, since the engine may be another process than the one that serves."""
    draft = _own_file().with_suffix(f".{os.getpid()}")
    draft.write_text(address)
    draft.replace(_own_file())


class Rejected(Exception):
    """The receiver at an address refused the message, and trying again would not help."""


def link_to(path: str) -> str:
    return path and own() + path


def own() -> str:
    with suppress(FileNotFoundError):
        return settings.PUBLIC_URL or _own_file().read_text()
    return USUAL


def split(url: str) -> SplitResult:
    """Splits a webhook's address. The error for an invalid one quotes nothing of it."""
    with suppress(ValueError):
        parts, login = urlsplit(url), _LOGIN.search(url)
        login_is_whole = not login or parts.netloc.startswith(f"{login['login']}@")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and login_is_whole:
            return parts
    raise ValueError(UNREADABLE)


def masked(url: str) -> str:
    return _LOGIN.sub(rf"\g<scheme>{MASK}", url)


def with_login_of(stored: str, typed: str) -> str:
    """Puts the login back where the mask was left, but only for the same server."""
    if f"://{MASK}@" not in typed:
        return typed
    login = _LOGIN.search(stored)
    if not login or urlsplit(typed)[:2] != urlsplit(masked(stored))[:2]:
        raise ValueError(f"Type the user and the password again, in place of {MASK}.")
    return typed.replace(MASK, login["login"], 1)


def _own_file() -> Path:
    return settings.HOME / "run" / "address"
