from django.contrib.auth.models import User

from common.errors import Forbidden


def require_admin(user: User) -> None:
    if not user.is_superuser:
        raise Forbidden("Only an admin can do this, because it concerns everyone's data.")
