"""This module makes one attempt to hand a message to the mail server."""

import smtplib

from django.core.mail import EmailMessage

from notifications.addresses import Rejected, link_to
from notifications.models import Message


def send(message: Message, address: str) -> None:
    text = "\n\n".join(filter(None, [message.body, link_to(message.url)]))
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
