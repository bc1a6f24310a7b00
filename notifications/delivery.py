"""Couriers send stored deliveries. A destination gets its messages in order, so no recovery precedes its failure."""

import threading
import time
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from django.db.models import Min, Q, QuerySet
from django.utils import timezone

from notifications import emails, inbox, pause, webhooks
from notifications.addresses import Rejected
from notifications.models import Delivery

FIRST_WAIT = timedelta(seconds=30)
LONGEST_WAIT = timedelta(hours=1)
# The waits between these attempts add up to about a day.
MAX_ATTEMPTS = 30
# Mail servers turn away a sender who opens many connections.
AT_ONCE = 3
# An attempt that has taken this long no longer counts towards `AT_ONCE`, so receivers that hang hold up no other.
SLOW_SECONDS = 1
# After this long, a courier leaves what is under way to its next call.
CALL_SECONDS = 5


@dataclass(frozen=True)
class Attempt:
    delivery: Delivery
    result: futures.Future[None] = field(default_factory=futures.Future)
    started: float = field(default_factory=time.monotonic)

    def make(self, send: Callable[[], None]) -> None:
        try:
            send()
        except Exception as error:
            self.result.set_exception(error)
        else:
            self.result.set_result(None)


class Courier:
    """A courier is a background task. Each attempt has a thread of its own, which does not touch the database."""

    def __init__(self, which: Q) -> None:
        self._which = which
        self._under_way: dict[int, Attempt] = {}

    def __call__(self) -> datetime | None:
        if pause.is_on():
            return None
        until = time.monotonic() + CALL_SECONDS
        while time.monotonic() < until:
            for pk in [pk for pk, attempt in self._under_way.items() if attempt.result.done()]:
                _record(self._under_way.pop(pk))
            prompt = sum(time.monotonic() - one.started < SLOW_SECONDS for one in self._under_way.values())
            if prompt < AT_ONCE and (delivery := self._next()):
                self._begin(delivery)
            elif self._under_way:
                futures.wait([one.result for one in self._under_way.values()], SLOW_SECONDS, futures.FIRST_COMPLETED)
            else:
                return self._first_in_queue().aggregate(next=Min("due_at"))["next"]
        return timezone.now()

    def _first_in_queue(self) -> QuerySet[Delivery]:
        pending = Delivery.objects.filter(self._which, state=Delivery.State.PENDING)
        firsts = pending.values("user", "webhook").annotate(first=Min("pk")).values("first")
        return pending.filter(pk__in=firsts)

    def _next(self) -> Delivery | None:
        due = self._first_in_queue().filter(due_at__lte=timezone.now()).exclude(pk__in=self._under_way)
        return due.select_related("message", "user", "webhook__user").order_by("due_at", "pk").first()

    def _begin(self, delivery: Delivery) -> None:
        row = Delivery.objects.filter(pk=delivery.pk)
        # The next try is booked first: it claims the row, and stands if the server dies during this one.
        next_try = timezone.now() + min(FIRST_WAIT * 2**delivery.attempts, LONGEST_WAIT)
        if not row.filter(attempts=delivery.attempts).update(attempts=delivery.attempts + 1, due_at=next_try):
            return
        if send := _way_to_send(delivery):
            attempt = self._under_way[delivery.pk] = Attempt(delivery)
            threading.Thread(target=attempt.make, args=[send], daemon=True).start()
        else:
            row.update(state=Delivery.State.WITHHELD, error="")


send_emails = Courier(Q(webhook=None))
call_webhooks = Courier(~Q(webhook=None))


def _record(attempt: Attempt) -> None:
    row = Delivery.objects.filter(pk=attempt.delivery.pk)
    if (error := attempt.result.exception()) is None:
        row.update(state=Delivery.State.SENT, error="")
    else:
        hopeless = isinstance(error, Rejected) or attempt.delivery.attempts + 1 >= MAX_ATTEMPTS
        row.update(state=Delivery.State.FAILED if hopeless else Delivery.State.PENDING, error=str(error) or repr(error))


def _way_to_send(delivery: Delivery) -> Callable[[], None] | None:
    """Returns the call that sends the message, or None if the recipient may not or does not want to get it any more."""
    message, user, webhook = delivery.message, delivery.user, delivery.webhook
    subjects = {str(subject.resource) for subject in message.subjects.all()}
    if webhook and webhook.active and inbox.may_hear(webhook.user, subjects):
        return partial(webhooks.post, message, webhook)
    if user and inbox.gets_email(user) and inbox.may_hear(user, subjects):
        return partial(emails.send, message, user.email)
    return None
