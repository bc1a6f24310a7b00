from django.contrib.auth.models import User

from common.errors import Refused


def first_admin() -> User | None:
    return User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()


def user_named(name: str | None) -> User:
    user = User.objects.filter(username=name, is_active=True).first() if name is not None else first_admin()
    if user is None:
        raise Refused("There is no active admin." if name is None else f"There is no active user named {name}.")
    return user
