"""`notify` sends a message, and the other functions manage each user's inbox and email settings."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import Exists, Min, OuterRef, QuerySet
from django.utils import timezone
from django.utils.text import Truncator

from catalog import permissions
from common.errors import Refused
from notifications.models import Delivery, EmailOptOut, InboxItem, Message, Subject, Webhook

MAX_BODY_LENGTH = 10_000
KEPT_FOR = timedelta(days=90)


@transaction.atomic
def notify(
    users: Iterable[User],
    *,
    title: str,
    body: str = "",
    url: str = "",
    about: Iterable[UUID | str],
    webhooks: Iterable[Webhook] = (),
) -> None:
    """Tells those who can view all of `about`. `url` is a path in the app. It only writes rows, so it can't hang."""
    subjects = {str(resource) for resource in about}
    readers = [user for user in set(users) if may_hear(user, subjects)]
    hooks = [hook for hook in webhooks if hook.active and may_hear(hook.user, subjects)]
    if not readers and not hooks:
        return
    message = Message.objects.create(
        title=Truncator(" ".join(title.split())).chars(255), body=Truncator(body).chars(MAX_BODY_LENGTH), url=url
    )
    Subject.objects.bulk_create(Subject(message=message, resource=resource) for resource in subjects)
    InboxItem.objects.bulk_create(InboxItem(message=message, user=user) for user in readers)
    now = timezone.now()
    Delivery.objects.bulk_create(
        [
            *(Delivery(message=message, user=user, due_at=now) for user in readers if gets_email(user)),
            *(Delivery(message=message, webhook=hook, due_at=now) for hook in hooks),
        ]
    )


def may_hear(user: User, subjects: set[str]) -> bool:
    return user.is_active and permissions.allowed_among(user, subjects) == subjects


def wants_email(user: User) -> bool:
    return not EmailOptOut.objects.filter(user=user).exists()


def gets_email(user: User) -> bool:
    return bool(settings.EMAIL_HOST and user.email) and wants_email(user)


@transaction.atomic
def set_email(user: User, address: str, *, wanted: bool) -> None:
    try:
        if address:
            validate_email(address)
    except ValidationError:
        raise Refused(f"{address!r} is not an email address.") from None
    user.email = address
    user.save(update_fields=["email"])
    if wanted:
        EmailOptOut.objects.filter(user=user).delete()
    else:
        EmailOptOut.objects.get_or_create(user=user)


def inbox_of(user: User) -> QuerySet[InboxItem]:
    """Returns the inbox, newest first, without messages about anything that the user can no longer view."""
    viewable = permissions.allowed(user).filter(pk=OuterRef("resource"))
    hidden = Subject.objects.filter(message=OuterRef("message")).exclude(Exists(viewable))
    return InboxItem.objects.filter(user=user).exclude(Exists(hidden)).select_related("message").order_by("-pk")


def mark_read(user: User, first: int, last: int) -> None:
    """Marks a range of ids as read, so that "mark all" leaves out what arrived after the user looked."""
    InboxItem.objects.filter(user=user, pk__range=(first, last), read=False).update(read=True)


def forget_old() -> datetime | None:
    old = Message.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    if old.exists():
        old.delete()
    oldest = Message.objects.aggregate(oldest=Min("created_at"))["oldest"]
    return oldest and oldest + KEPT_FOR
