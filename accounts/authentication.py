from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.errors import AuthenticationError
from ninja.security import HttpBearer, django_auth

from accounts import tokens


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User:
        user = tokens.user_of(token)
        if user is None:
            # Falling through to the session would blame a missing CSRF token.
            raise AuthenticationError(message="This API token is unknown or was revoked.")
        return user


AUTHENTICATION = [TokenAuth(), django_auth]
