import socket
import threading
import webbrowser
from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from filelock import FileLock, Timeout

from accounts.links import one_time_link
from accounts.users import first_admin
from flintbook import example, team
from flintbook.server import serve
from flintbook.views import INDEX
from notifications import addresses, pause


class Command(BaseCommand):
    help = "Serves Flintbook on this machine and runs its engine."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--no-browser", action="store_true", help="do not open a browser")

    def handle(self, *args: Any, **options: Any) -> None:
        self.start("127.0.0.1", options["port"], open_browser=not options["no_browser"])

    def start(self, host: str, port: int, *, open_browser: bool = False, with_engine: bool = True) -> None:
        if settings.TEAM:
            team.check_redis()
        alone = nullcontext() if settings.TEAM else FileLock(settings.HOME / "run" / "server.lock", blocking=False)
        if not INDEX.exists():
            self.stderr.write("The front end is not built, so only the API works. scripts/start builds it.")
        try:
            with alone, _listen(host, port) as listener:
                address = settings.PUBLIC_URL if settings.BEHIND_PROXY else f"http://{host}:{listener.getsockname()[1]}"
                addresses.note_own(address.replace("//0.0.0.0:", "//localhost:"))
                admin = first_admin()
                if admin:
                    example.create_if_home_is_empty(admin)
                link = address + one_time_link(admin) if admin and not admin.has_usable_password() else None
                serve(listener, lambda: self._greet(address, link, open_browser), with_engine)
        except Timeout:
            raise CommandError(f"Flintbook is already running on {settings.HOME}.", returncode=2) from None

    def _greet(self, address: str, link: str | None, open_browser: bool) -> None:
        self.stdout.write(f"Flintbook is at {address}/ and keeps its data in {settings.HOME}. Ctrl+C stops it.")
        if pause.is_on():
            self.stdout.write(f"{pause.NOTICE} `flintbook resume` resumes them.")
        if link:
            self.stdout.write(f"Sign in with this link, which works once:\n\n    {link}\n")
        self.stdout.flush()
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[link or address], daemon=True).start()


def read_address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not port.isdecimal():
        raise CommandError(f"{text} is not PORT or ADDRESS:PORT.", returncode=2)
    return host or "127.0.0.1", int(port)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port))
    except (OSError, OverflowError) as error:
        raise CommandError(f"Can't listen on port {port}: {error}. Choose another port.", returncode=2) from None
