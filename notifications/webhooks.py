"""This module makes one attempt to post a message to a webhook."""

import base64
import html
import json
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPSConnection
from typing import Any
from urllib.parse import SplitResult, unquote_to_bytes

from notifications import addresses
from notifications.addresses import Rejected, link_to
from notifications.models import Message, Webhook

WEBHOOK_TIMEOUT_SECONDS = 10
SLACK_TEXT_LENGTH = 3000
# These statuses mean that the receiver rejects this particular message.
REJECTIONS = (400, 413, 422)


def post(message: Message, webhook: Webhook) -> None:
    payload = _for_slack(message) if webhook.format == Webhook.Format.SLACK else _plain(message)
    try:
        address = addresses.split(webhook.url)
    except ValueError as error:
        raise Rejected(str(error)) from None
    status = _status_of_post(address, json.dumps(payload).encode())
    if not 200 <= status < 300:
        raise (Rejected if status in REJECTIONS else OSError)(f"The answer was HTTP {status}.")


def _status_of_post(address: SplitResult, body: bytes) -> int:
    """Posts the body and returns the status, without following a redirect or using a proxy."""
    headers = {"Content-Type": "application/json", "User-Agent": "Flintbook"}
    if address.username or address.password:
        login = unquote_to_bytes(f"{address.username}:{address.password or ''}")
        headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
    kind = HTTPSConnection if address.scheme == "https" else HTTPConnection
    target = (address.path or "/") + (f"?{address.query}" if address.query else "")
    with closing(kind(address.netloc.rpartition("@")[2], timeout=WEBHOOK_TIMEOUT_SECONDS)) as connection:
        connection.connect()
        with _time_limit(connection.sock):
            connection.request("POST", target, body, headers)
            with connection.getresponse() as response:
                return response.status


@contextmanager
def _time_limit(connected: socket.socket) -> Iterator[None]:
    """A socket's own timeout starts again with each byte, so a receiver could drag an answer out for ever."""
    late = threading.Event()

    def cut() -> None:
        late.set()
        with suppress(OSError):
            # A TLS socket's own method would take its state from under the thread that reads.
            socket.socket.shutdown(connected, socket.SHUT_RDWR)

    timer = threading.Timer(WEBHOOK_TIMEOUT_SECONDS, cut)
    timer.daemon = True
    timer.start()
    try:
        yield
    except TimeoutError:
        late.set()
    finally:
        timer.cancel()
        if late.is_set():
            raise TimeoutError(f"There was no answer within {WEBHOOK_TIMEOUT_SECONDS} seconds.")


def _plain(message: Message) -> dict[str, Any]:
    sent = {"id": message.pk, "title": message.title, "body": message.body, "url": link_to(message.url)}
    return {**sent, "time": message.created_at.isoformat()}


def _for_slack(message: Message) -> dict[str, Any]:
    """Slack takes &, < and > for markup, such as a link or a call to a whole channel."""
    title, body, link = (html.escape(text, quote=False) for text in (message.title, message.body, link_to(message.url)))
    lines = [title, body[:SLACK_TEXT_LENGTH], link and f"<{link}|Open in Flintbook>"]
    return {"text": "\n".join(filter(None, lines)), "mrkdwn": False, "unfurl_links": False}
