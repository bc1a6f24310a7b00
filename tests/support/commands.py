"""Runs a data or workbook command in this process, so that its requests see the test's own database transaction."""

import io
from contextlib import redirect_stderr, redirect_stdout

from asgiref.sync import async_to_sync
from django.core.management import CommandError
from django.test import Client

from accounts.home_key import HOME_KEY
from commands.client.command_line import carry_out


def call_command(name, *arguments):
    """Returns what the command printed. An exit code other than 0 is raised with its cause."""
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        code = carry_out(name, list(map(str, arguments)), _ThisProcess)
    if code:
        raise CommandError(errors.getvalue().removeprefix("CommandError: ").rstrip(), returncode=code)
    return output.getvalue()


class _ThisProcess:
    """This is both the server and the link to it, through Django's test client."""

    def link(self):
        return self

    def provide_engine(self):
        raise AssertionError("A command that runs jobs needs a real server.")

    def open(self):
        pass

    def send(self, method, target, body, headers):
        client = Client(headers={"host": "localhost", "authorization": f"Bearer {HOME_KEY}"} | headers)
        answer = client.generic(method, target, body or b"", "application/json")
        response = _Response(async_to_sync(_collect)(answer) if answer.streaming else answer.content)
        response.status = answer.status_code
        return response

    def close(self):
        pass


class _Response(io.BytesIO):
    length = None


async def _collect(response):
    return b"".join([chunk async for chunk in response])
