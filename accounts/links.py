"""A one-time link signs a user in, so that nobody needs a default password."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from accounts.models import SignInLink, digest_of

LIFETIME = timedelta(hours=24)


def one_time_link(user: User) -> str:
    """Returns the path of a new link, which replaces the user's earlier one. A change of password voids it."""
    secret = secrets.token_hex(20)
    fields = {"digest": _digest(secret, user), "expires_at": timezone.now() + LIFETIME}
    SignInLink.objects.update_or_create(user=user, defaults=fields)
    return f"/sign-in/{user.pk}-{secret}"


@transaction.atomic
def redeem(user_id: int, secret: str) -> User | None:
    live = SignInLink.objects.filter(expires_at__gt=timezone.now(), user__is_active=True)
    link = live.filter(user__in=User.objects.filter(pk=user_id)).select_related("user").first()
    if link is None or not secrets.compare_digest(link.digest, _digest(secret, link.user)):
        return None
    return link.user if link.delete()[0] else None


def _digest(secret: str, user: User) -> str:
    return digest_of(secret + user.password)
