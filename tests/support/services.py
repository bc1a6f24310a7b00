"""A real PostgreSQL and a real Redis, on free loopback ports and behind passwords."""

import atexit
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import psycopg
import pymysql
import redis

# With TEST_TEAM=1, every test and every home that a test makes is on these servers.
EVERYWHERE = os.environ.get("TEST_TEAM") == "1"


def free_port():
    """From below the range that the system hands out, so that nothing takes it before its server has started."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def postgres_program(name):
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    assert found, "The tests need PostgreSQL. scripts/test installs it."
    return found


class Service:
    """`account` runs it, and owns its folder."""

    def __init__(self, account=None):
        self.port, self.password = free_port(), secrets.token_hex(12)
        self.folder = Path(tempfile.mkdtemp(prefix="flintbook-service-"))
        self.options = {"cwd": self.folder, "user": account, "group": account}
        if account:
            shutil.chown(self.folder, account, account)

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self.options)
        while True:
            try:
                return self.connect().close()
            except (psycopg.OperationalError, pymysql.OperationalError, redis.ConnectionError):
                assert self.process.poll() is None, (self.folder / "log").read_text()
                time.sleep(0.05)

    def stop(self):
        # Neither waits for its clients after this signal.
        self.process.send_signal(signal.SIGINT)
        self.process.wait(60)

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Service):
    def __init__(self):
        # It refuses to run as root.
        super().__init__("postgres" if os.geteuid() == 0 else None)
        (self.folder / "password").write_text(self.password)
        (self.folder / "password").chmod(0o644)
        # A language's collation, as most servers have, sorts differently from SQLite.
        initdb = "-D data -U admin --pwfile password -A scram-sha-256 -E UTF8 --no-sync --locale C.UTF-8"
        initdb += " --locale-provider icu --icu-locale en-US"
        subprocess.run([postgres_program("initdb"), *initdb.split()], check=True, capture_output=True, **self.options)
        server = f"-D data -h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c max_connections=200"
        self.command = [postgres_program("postgres"), *server.split()]
        self.start()
        with self.connect() as admin:
            admin.execute(f"CREATE ROLE flintbook LOGIN CREATEDB PASSWORD '{self.password}'")

    def url(self, database, user="flintbook"):
        return f"postgresql://{user}:{self.password}@127.0.0.1:{self.port}/{database}"

    def connect(self):
        return psycopg.connect(self.url("postgres", "admin"), autocommit=True)

    def new_database(self):
        """Its URL, for an owner who is no superuser."""
        name = f"flintbook_{secrets.token_hex(4)}"
        with self.connect() as admin:
            admin.execute(f"CREATE DATABASE {name} OWNER flintbook")
        return self.url(name)

    def end_sessions(self, url):
        """As a restart would, but for one database."""
        with self.connect() as admin:
            query = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s"
            admin.execute(query, [url.rpartition("/")[2]])


class Redis(Service):
    """It saves nothing, so a restart empties it."""

    def __init__(self):
        super().__init__()
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"
        (self.folder / "conf").write_text(f'bind 127.0.0.1\nport {self.port}\nrequirepass {self.password}\nsave ""\n')
        self.command = ["redis-server", self.folder / "conf"]
        self.start()

    def connect(self):
        client = redis.Redis.from_url(self.url)
        client.ping()
        return client


class Services:
    def __init__(self):
        self.postgres = Postgres()
        atexit.register(self.postgres.remove)
        self.redis = Redis()
        atexit.register(self.redis.remove)

    def settings(self):
        """For a Home or a Server, with a new and empty database."""
        return {"DATABASE_URL": self.postgres.new_database(), "REDIS_URL": self.redis.url}


@cache
def running_services():
    """They start at the first call, and end with this process."""
    return Services()


def default_settings():
    """Never those of the developer's own installation."""
    return running_services().settings() if EVERYWHERE else {"DATABASE_URL": "", "REDIS_URL": ""}
