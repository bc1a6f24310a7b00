"""A real Flintbook process on a home folder of its own."""

import hashlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import cache
from pathlib import Path

import httpx
from filelock import FileLock

from tests.support.services import default_settings, free_port
from tests.support.signing_in import new_session

ROOT = Path(__file__).resolve().parents[2]
QUIET = {"SPARE_MODULES": 0, "EXAMPLE": 0, "SPARK_MASTER": ""}
DATABASE = "flintbook.sqlite3"
CSRF = "t" * 32
# Each client would otherwise load every certificate authority, to speak plain HTTP.
TLS = httpx.create_ssl_context()


def eventually(probe, timeout=120):
    """The probe's first true value."""
    started = time.monotonic()
    while not (value := probe()):
        waited = time.monotonic() - started
        assert waited < timeout, f"still {value!r} after {timeout} s"
        # A probe takes the processor from the work that it waits for.
        time.sleep(min(0.1 + waited / 20, 0.5))
    return value


@cache
def migrated_database():
    """An empty database that is kept until a migration changes, since running them all takes seconds."""
    sources = [ROOT / "requirements.txt", *sorted(ROOT.glob("*/migrations/*.py"))]
    digest = hashlib.sha256(repr([(file, file.read_bytes()) for file in sources]).encode()).hexdigest()
    kept = ROOT / ".pytest_cache" / "databases" / digest
    with FileLock(kept.with_suffix(".lock")), tempfile.TemporaryDirectory(dir=kept.parent) as folder:
        if not kept.exists():
            home = Home(folder, DATABASE_URL="", REDIS_URL="")
            home.cli("migrate")
            with closing(sqlite3.connect(home.home / DATABASE)) as database:
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            (home.home / DATABASE).replace(kept)
    return kept


class Home:
    """A home folder, and commands run on it."""

    def __init__(self, folder, command=(sys.executable, str(ROOT / "manage.py")), **settings):
        self.home = Path(folder) / "home"
        self.command = list(command)
        self.env = {**os.environ, "FLINTBOOK_HOME": str(self.home)}
        settings = QUIET | ({} if "DATABASE_URL" in settings else default_settings()) | settings
        self.env |= {f"FLINTBOOK_{name}": str(value) for name, value in settings.items()}

    def cli(self, *arguments, exit_code=0, input=None):
        command = [*self.command, *map(str, arguments)]
        done = subprocess.run(command, env=self.env, input=input, capture_output=True, text=True, cwd=self.home.parent)
        assert done.returncode == exit_code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, *arguments, exit_code=0):
        return json.loads(self.cli(*arguments, "--json", exit_code=exit_code).stdout)

    def shell(self, code):
        return self.cli("shell", "--no-imports", "-c", code).stdout.strip()


class Server(Home):
    def __init__(self, folder, **options):
        super().__init__(folder, **options)
        self.log = Path(folder) / "server.log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._sessions = {}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        # A benchmark, and a Flintbook that is installed elsewhere, run the migrations as a user's would.
        is_tested_here = "PYTEST_VERSION" in os.environ and Path(self.command[-1]).is_relative_to(ROOT)
        if is_tested_here and not self.env["FLINTBOOK_DATABASE_URL"] and not self.home.exists():
            self.home.mkdir(mode=0o700)
            shutil.copyfile(migrated_database(), self.home / DATABASE)
        self.process = self.launch(self.log, "start", "--port", self.port, "--no-browser")
        eventually(lambda: self.is_up(self.process, self.url))

    def launch(self, log_file, *arguments):
        with log_file.open("a") as log:
            command = [*self.command, *map(str, arguments)]
            return subprocess.Popen(command, env=self.env, stdout=log, stderr=log, cwd=self.home.parent)

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def sign_in_link(self):
        return eventually(lambda: re.findall(r"http://\S+/sign-in/\S+", self.log.read_text()))[-1]

    def cookies(self, username):
        """A signed-in session. A user who does not exist yet is created, with `signing_in.PASSWORD`."""
        if username not in self._sessions:
            secret, url = (self.home / "secret-key").read_text(), self.env["FLINTBOOK_DATABASE_URL"]
            self._sessions[username] = new_session(username, secret, url, self.home / DATABASE)
        return {"sessionid": self._sessions[username], "csrftoken": CSRF}

    def api(self, username="admin"):
        return Api(self, username)

    def transport(self):
        return httpx.HTTPTransport(verify=TLS)

    def is_up(self, process, url):
        assert process.poll() is None, self.log.read_text()
        try:
            return httpx.get(f"{url}/healthz", verify=TLS).status_code == 200
        except httpx.TransportError:
            return False


class Api:
    """The REST API as one user. A call asserts its status and returns the JSON; `http` is the raw client."""

    def __init__(self, server, username):
        self.http = httpx.Client(
            base_url=f"{server.url}/api",
            cookies=server.cookies(username),
            headers={"X-CSRFToken": CSRF},
            timeout=120,
            transport=server.transport(),
        )

    def call(self, method, path, body=None, status=None, **query):
        response = self.http.request(method, path, json=body, params=query or None)
        assert response.status_code == status if status else response.is_success, (response.status_code, response.text)
        return response.json() if response.content else None

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)
