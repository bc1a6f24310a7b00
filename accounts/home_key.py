"""The home's key proves that a command can read the home folder, and so could act as any user anyway."""

import secrets

from django.http import HttpRequest

# Each process has its own key. A server writes it only to the home folder, which a node's code can't read.
HOME_KEY = secrets.token_hex(32)


def has_home_key(request: HttpRequest) -> bool:
    return secrets.compare_digest(request.headers.get("Authorization", "").encode(), f"Bearer {HOME_KEY}".encode())
