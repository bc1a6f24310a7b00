"""Connections are made, changed and tested here."""

import ssl
from typing import Annotated
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from pydantic import BaseModel, Field, SecretStr

from catalog import permissions, resources
from catalog.permissions import Absence
from common.errors import Conflict, Forbidden, Refused
from connections import access, sealing, specs
from connections.connector import check_place, connecting
from connections.models import Connection, Export
from connections.turns import turn
from runtime.connectors.addresses import without_password


class ConnectionDraft(BaseModel):
    url: str
    # Null keeps the present secret, which is allowed only while the address stays the same.
    secret: Annotated[SecretStr, Field(max_length=16_000)] | None = None
    # Null keeps the present certificate.
    certificate: Annotated[str, Field(max_length=1_000_000)] | None = None


@transaction.atomic
def create(user: User, folder_id: UUID, name: str, draft: ConnectionDraft) -> Connection:
    connection = Connection()
    sealing.seal(connection, _apply(user, connection, draft) or "")
    connection.resource = resources.create(user, Connection.KIND, name, folder_id)
    connection.save()
    resources.audit(user, "connect", connection.resource, _where(connection))
    return connection


@transaction.atomic
def change(user: User, connection_id: UUID, draft: ConnectionDraft, version: int | None) -> Connection:
    """A command gives no version, and so changes whatever is there."""
    connection = access.open_connection(user, connection_id)
    if version not in (None, connection.version):
        raise Conflict(f"Someone else has changed {connection} meanwhile. Reload it, and make your change again.")
    place = connection.address.place
    if (secret := _apply(user, connection, draft)) is not None:
        sealing.seal(connection, secret)
    sent = Export.objects.filter(connection=connection).values_list("sent", flat=True)
    if connection.address.place != place and Absence.HIDDEN in permissions.absences(user, sent).values():
        raise Forbidden(f"{connection} exports a dataset that you can't view, so you can't point it elsewhere.")
    connection.version += 1
    connection.save()
    specs.publish(connection)
    resources.touch(connection.pk)
    resources.audit(user, "connect", connection.resource, _where(connection))
    return connection


@transaction.atomic
def put_at(user: User, path: str, draft: ConnectionDraft) -> tuple[Connection, bool]:
    """Returns the connection at the path, and whether it is new."""
    if resources.find(user, path):
        return change(user, resources.resolve(user, path, Connection.KIND).pk, draft, None), False
    folder, name = resources.make_parents(user, path)
    return create(user, folder.pk, name, draft), True


def test(user: User, connection_id: UUID | None, draft: ConnectionDraft | None) -> str:
    """Tests a connection as it is, or as it would be with the draft. Nothing is stored."""
    connection = access.open_connection(user, connection_id) if connection_id else Connection()
    if not (draft or connection_id):
        raise Refused("Name a connection, or give a URL.")
    secret = _apply(user, connection, draft) if draft else None
    with turn(user), connecting(connection, secret=secret) as connector:
        return connector.call("test", str)


def _apply(user: User, connection: Connection, draft: ConnectionDraft) -> str | None:
    """Changes the object but not its row, and returns the new secret, if there is one."""
    if connection.url:
        access.require_maker(user, connection.address)
    before = connection.url, connection.certificate
    connection.url, password = without_password(draft.url)
    connection.certificate = connection.certificate if draft.certificate is None else _checked(draft.certificate)
    access.require_maker(user, connection.address)
    check_place(connection.address)
    secret = password if draft.secret is None else draft.secret.get_secret_value()
    if password not in (None, secret):
        raise Refused("The URL holds a password, and another secret was given. Take it out of the URL.")
    if secret and ("\0" in secret or connection.address.is_on_server):
        raise Refused("A secret can't hold a null." if "\0" in secret else "A place on the server takes no secret.")
    if secret is None and connection.sealed_secret and before != (connection.url, connection.certificate):
        raise Refused("The address or its certificate changes, so the secret must be given again.", needs_secret=True)
    return secret


def _checked(certificate: str) -> str:
    if "PRIVATE KEY" in certificate:
        raise Refused("That holds a private key. Give only the certificate of the authority.")
    try:
        if certificate.strip():
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=certificate)
    except (ssl.SSLError, TypeError, ValueError):
        raise Refused("The certificate is not in PEM form, which starts with -----BEGIN CERTIFICATE-----.") from None
    return certificate.strip() and certificate.strip() + "\n"


def _where(connection: Connection) -> str:
    """A web address's query may hold a token."""
    return connection.url.partition("?")[0]
