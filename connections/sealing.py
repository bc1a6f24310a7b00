"""A connection's secret is encrypted with a key of its own, which no backup holds unless it is asked to."""

import json

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from filelock import FileLock

from common import storage
from common.errors import Refused
from connections.models import Connection

KEY_FILE = "connections-key"


def seal(connection: Connection, secret: str) -> None:
    """The address is sealed in too, so whoever can change only the database can't send the secret elsewhere."""
    sealed = json.dumps([connection.url, connection.certificate, secret]).encode()
    connection.sealed_secret = _cipher().encrypt(sealed).decode() if secret else ""


def unseal(connection: Connection) -> str:
    if not connection.sealed_secret:
        return ""
    try:
        *address, secret = json.loads(_cipher().decrypt(connection.sealed_secret))
    except InvalidToken:
        address = []
    if address != [connection.url, connection.certificate]:
        raise Refused(
            f"The secret of {connection} can't be read, as after a restore without the key to the secrets. "
            "Enter the secret again."
        )
    return secret


def _cipher() -> Fernet:
    path = settings.HOME / KEY_FILE
    with FileLock(settings.HOME / "run" / f"{KEY_FILE}.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_bytes(Fernet.generate_key())
            storage.sync(path)
            storage.sync(path.parent)
        return Fernet(path.read_bytes())
