"""One attempt to hand a message to a mail server or a webhook."""

import html
import json
import smtplib
from typing import Any
from urllib import request

from django.conf import settings
from django.core.mail import EmailMessage

from notifications.models import Message, Webhook

WEBHOOK_TIMEOUT_SECONDS = 10
SLACK_TEXT_LENGTH = 3000
# The receiver dislikes this very message.
REJECTIONS = (400, 413, 422)


class Rejected(Exception):
    """Trying again would not help."""


def send_email(message: Message, address: str) -> None:
    text = "\n\n".join(filter(None, [message.body, _link(message)]))
    try:
        EmailMessage(message.title, text, to=[address], headers={"Auto-Submitted": "auto-generated"}).send()
    except smtplib.SMTPRecipientsRefused as error:
        if all(code >= 500 for code, _ in error.recipients.values()):
            raise Rejected(str(error)) from None
        raise
    except smtplib.SMTPDataError as error:
        if error.smtp_code >= 500:
            raise Rejected(str(error)) from None
        raise


def post(message: Message, webhook: Webhook) -> None:
    payload = _for_slack(message) if webhook.format == Webhook.Format.SLACK else _plain(message)
    call = request.Request(webhook.url, json.dumps(payload).encode(), {"Content-Type": "application/json"})
    # With these handlers alone, no redirect is followed and no other scheme is opened.
    opener = request.OpenerDirector()
    for handler in (request.HTTPHandler(), request.HTTPSHandler(), request.UnknownHandler()):
        opener.add_handler(handler)
    with opener.open(call, timeout=WEBHOOK_TIMEOUT_SECONDS) as response:
        if not 200 <= response.status < 300:
            raise (Rejected if response.status in REJECTIONS else OSError)(f"The answer was HTTP {response.status}.")


def _link(message: Message) -> str:
    return message.url and settings.PUBLIC_URL + message.url


def _plain(message: Message) -> dict[str, Any]:
    sent = {"id": message.pk, "title": message.title, "body": message.body, "url": _link(message)}
    return {**sent, "time": message.created_at.isoformat()}


def _for_slack(message: Message) -> dict[str, Any]:
    """Slack takes &, < and > for markup, such as a link or a call to a whole channel."""
    title, body, link = (html.escape(text, quote=False) for text in (message.title, message.body, _link(message)))
    lines = [title, body[:SLACK_TEXT_LENGTH], link and f"<{link}|Open in Flintbook>"]
    return {"text": "\n".join(filter(None, lines)), "mrkdwn": False, "unfurl_links": False}
