"""Works off the stored deliveries. Each destination gets its messages in order, so no recovery precedes its failure."""

from datetime import timedelta

from django.db.models import Min, QuerySet
from django.utils import timezone

from notifications import channels, inbox
from notifications.models import Delivery

FIRST_WAIT = timedelta(seconds=30)
LONGEST_WAIT = timedelta(hours=1)
# The waits between these add up to about a day.
MAX_ATTEMPTS = 30


def send_emails() -> None:
    _work_off(Delivery.objects.filter(webhook=None))


def call_webhooks() -> None:
    _work_off(Delivery.objects.exclude(webhook=None))


def _work_off(deliveries: QuerySet[Delivery]) -> None:
    pending = deliveries.filter(state=Delivery.State.PENDING)
    firsts = pending.values("user", "webhook").annotate(first=Min("pk")).values("first")
    due = pending.filter(pk__in=firsts, due_at__lte=timezone.now()).select_related("message", "user", "webhook__user")
    while delivery := due.order_by("due_at", "pk").first():
        _attempt(delivery)


def _attempt(delivery: Delivery) -> None:
    row = Delivery.objects.filter(pk=delivery.pk)
    # The next try is booked first: it claims the row, and stands if the server dies during this one.
    wait = min(FIRST_WAIT * 2**delivery.attempts, LONGEST_WAIT)
    if not row.filter(attempts=delivery.attempts).update(attempts=delivery.attempts + 1, due_at=timezone.now() + wait):
        return
    try:
        row.update(state=Delivery.State.SENT if _send(delivery) else Delivery.State.WITHHELD, error="")
    except Exception as error:
        hopeless = isinstance(error, channels.Rejected) or delivery.attempts + 1 >= MAX_ATTEMPTS
        row.update(state=Delivery.State.FAILED if hopeless else Delivery.State.PENDING, error=str(error) or repr(error))


def _send(delivery: Delivery) -> bool:
    """False if the recipient may no longer hear of it, or no longer wants to."""
    message, user, webhook = delivery.message, delivery.user, delivery.webhook
    subjects = {str(subject.resource) for subject in message.subjects.all()}
    if webhook and webhook.active and inbox.may_hear(webhook.user, subjects):
        channels.post(message, webhook)
    elif user and inbox.gets_email(user) and inbox.may_hear(user, subjects):
        channels.send_email(message, user.email)
    else:
        return False
    return True
