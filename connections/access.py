"""Making a connection needs a permission, and using one needs the editor role on it."""

from uuid import UUID

from django.contrib.auth.models import User

from catalog import permissions
from catalog.permissions import Role
from common.errors import Forbidden
from connections.models import Connection
from runtime.connectors.addresses import Address


def may_make(user: User, address: Address | None = None) -> bool:
    if address and address.is_on_server:
        return user.is_active and user.is_superuser
    return user.has_perm("connections.make_connections")


def require_maker(user: User, address: Address) -> None:
    if not may_make(user):
        raise Forbidden("Making or changing a connection needs the permission “May make connections” from an admin.")
    if not may_make(user, address):
        raise Forbidden("Only an admin can make or change a connection to a file or folder on the server.")


def open_connection(user: User, connection_id: UUID, role: Role = Role.EDITOR) -> Connection:
    return Connection.objects.get(resource=permissions.require(user, role, connection_id, Connection.KIND))
