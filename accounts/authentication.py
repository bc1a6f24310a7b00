"""A request to the API comes with a session, a user's token, or the home's key."""

from urllib.parse import unquote

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.errors import AuthenticationError
from ninja.security import HttpBearer, django_auth

from accounts import tokens
from accounts.home_key import has_home_key
from accounts.users import user_named
from common.errors import Forbidden

USER_HEADER = "Flintbook-User"


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User:
        name = unquote(request.headers[USER_HEADER]) if USER_HEADER in request.headers else None
        if has_home_key(request):
            return user_named(name)
        user = tokens.user_of(token)
        if user is None:
            # Falling through to the session would blame a missing CSRF token.
            raise AuthenticationError(message="This API token is unknown or was revoked.")
        if name not in (None, user.username):
            raise Forbidden(f"This token belongs to {user.username}, so it can't act as {name}.")
        return user


AUTHENTICATION = [TokenAuth(), django_auth]
