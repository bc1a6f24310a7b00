from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.security import django_auth

from accounts import tokens
from accounts.models import ApiToken
from catalog import resources
from catalog.api.base import Request

router = Router(tags=["account"])


class Me(Schema):
    username: str
    full_name: str
    is_staff: bool
    is_superuser: bool
    has_password: bool
    groups: list[str]
    home_id: UUID


class TokenInfo(Schema):
    id: int
    name: str
    created_at: datetime
    last_used_at: datetime | None


class NewToken(Schema):
    name: str = Field(min_length=1, max_length=100, pattern=r"^[^\x00]*$")


class TokenSecret(Schema):
    id: int
    secret: str


@router.get("/me", response=Me)
def me(request: Request) -> Me:
    user = request.auth
    return Me(
        username=user.username,
        full_name=user.get_full_name(),
        is_staff=user.is_staff,
        is_superuser=user.is_superuser,
        has_password=user.has_usable_password(),
        groups=sorted(group.name for group in user.groups.all()),
        home_id=resources.home_of(user).pk,
    )


@router.get("/tokens", response=list[TokenInfo])
def list_tokens(request: Request) -> QuerySet[ApiToken]:
    return request.auth.api_tokens.order_by("-created_at")


# This route needs a session, since a token that could make other tokens would outlive being revoked.
@router.post("/tokens", response=TokenSecret, auth=django_auth)
def create_token(request: Request, body: NewToken) -> TokenSecret:
    token, secret = tokens.create_token(request.auth, body.name)
    return TokenSecret(id=token.pk, secret=secret)


@router.delete("/tokens/{token_id}", response={204: None})
def revoke_token(request: Request, token_id: int) -> None:
    tokens.revoke_token(request.auth, token_id)
