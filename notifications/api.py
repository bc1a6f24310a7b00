from datetime import datetime

from django.conf import settings
from ninja import Field, Query, Router, Schema
from ninja.security import django_auth

from catalog.api.base import Request
from live import changes
from live.views import live_view
from notifications import inbox

router = Router(tags=["notifications"])

PAGE_SIZE = 30
LAST_ID = 2**63 - 1


class InboxEntry(Schema):
    id: int
    title: str
    body: str
    url: str
    created_at: datetime
    read: bool


class InboxPage(Schema):
    entries: list[InboxEntry]
    more: bool
    unread: int


class InboxRange(Schema):
    first: int = Field(0, ge=0, le=LAST_ID)
    last: int = Field(ge=0, le=LAST_ID)


class EmailChoice(Schema):
    address: str = Field(max_length=254)
    wanted: bool


class EmailSettings(EmailChoice):
    server_sends: bool


@router.get("/inbox", response=InboxPage)
@live_view
def read_inbox(request: Request, before: int = Query(LAST_ID, ge=0, le=LAST_ID)) -> InboxPage:
    changes.only_about()
    items = inbox.inbox_of(request.auth)
    found = list(items.filter(pk__lt=before)[: PAGE_SIZE + 1])
    entries = [InboxEntry.model_validate(vars(item.message) | vars(item)) for item in found[:PAGE_SIZE]]
    return InboxPage(entries=entries, more=len(found) > PAGE_SIZE, unread=items.filter(read=False).count())


@router.post("/inbox/read", response={204: None})
def mark_read(request: Request, body: InboxRange) -> None:
    inbox.mark_read(request.auth, body.first, body.last)


@router.get("/me/email", response=EmailSettings)
def email_settings(request: Request) -> EmailSettings:
    user = request.auth
    return EmailSettings(address=user.email, wanted=inbox.wants_email(user), server_sends=bool(settings.EMAIL_HOST))


# An address that a token could set would go on getting mail after the token was revoked.
@router.put("/me/email", response={204: None}, auth=django_auth)
def set_email(request: Request, body: EmailChoice) -> None:
    inbox.set_email(request.auth, body.address.strip(), wanted=body.wanted)
