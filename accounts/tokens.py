"""Scripts sign in with API tokens. Only a token's hash is stored."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from accounts.models import ApiToken, digest_of
from common.errors import NotFound, Refused
from database.snapshot import outside_snapshot

MAX_TOKENS = 100
# Noting every use would make each read a write.
USE_PRECISION = timedelta(minutes=1)


def create_token(user: User, name: str) -> tuple[ApiToken, str]:
    """Returns the new token and its secret, which can't be recovered later."""
    if user.api_tokens.count() >= MAX_TOKENS:
        raise Refused(f"You can have at most {MAX_TOKENS} tokens. Revoke one first.")
    secret = f"flint_{secrets.token_hex(24)}"
    return user.api_tokens.create(name=name, digest=digest_of(secret)), secret


def revoke_token(user: User, token_id: int) -> None:
    if not user.api_tokens.filter(pk=token_id).delete()[0]:
        raise NotFound("You have no such token.")


def user_of(secret: str) -> User | None:
    matching = ApiToken.objects.filter(digest=digest_of(secret), user__is_active=True)
    token = matching.select_related("user").first()
    if token is None:
        return None
    if token.last_used_at is None or timezone.now() - token.last_used_at > USE_PRECISION:
        with outside_snapshot():
            matching.update(last_used_at=timezone.now())
    return token.user
