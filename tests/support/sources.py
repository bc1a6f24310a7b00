"""The databases that tests sync from and export to. Each starts at its first use, and ends with the process."""

import atexit
import os
import secrets
import shutil
import sqlite3
import subprocess
from contextlib import closing
from functools import cache

import psycopg
import pymysql

from tests.support.services import Service, running_services

KINDS = ["postgresql", "mysql", "sqlite"]


class MariaDB(Service):
    """With an `authority`, it offers TLS under a certificate for 127.0.0.1."""

    def __init__(self, authority=None):
        super().__init__(account := "mysql" if os.geteuid() == 0 else None)
        small = ["--no-defaults", f"--datadir={self.folder}/data", "--innodb-log-file-size=8M"]
        install = ["mariadb-install-db", *small, "--skip-test-db", "--auth-root-authentication-method=normal"]
        subprocess.run(install, check=True, capture_output=True, **self.options)
        (self.folder / "init.sql").write_text(
            f"CREATE USER IF NOT EXISTS flintbook IDENTIFIED BY '{self.password}';\n"
            "GRANT ALL ON `flintbook\\_%`.* TO flintbook;\n"
            f"ALTER USER root@'127.0.0.1' IDENTIFIED BY '{self.password}';\n"
        )
        server = f"--bind-address=127.0.0.1 --port={self.port} --socket={self.folder}/socket --skip-name-resolve"
        server += f" --init-file={self.folder}/init.sql --character-set-server=utf8mb4"
        if authority:
            issued = authority.issue(folder=self.folder, owner=account)
            server += f" --ssl-cert={issued.certificate} --ssl-key={issued.key}"
        self.command = [shutil.which("mariadbd") or "/usr/sbin/mariadbd", *small, *server.split()]
        self.start()

    def connect(self, database=None, user="root"):
        login = {"host": "127.0.0.1", "port": self.port, "user": user, "password": self.password}
        return pymysql.connect(**login, database=database, autocommit=True, ssl_disabled=True)

    def stop(self):
        self.process.terminate()
        self.process.wait(60)


@cache
def mariadb():
    atexit.register((server := MariaDB()).remove)
    return server


class Source:
    """A new and empty database of a kind. `server` may be one that the test started for itself."""

    def __init__(self, kind, folder=None, server=None):
        self.kind, self.name = kind, f"flintbook_{secrets.token_hex(4)}"
        if kind == "sqlite":
            self.file = folder / self.name / "shop.sqlite3"
            self.file.parent.mkdir()
            self.url, self.secret = f"sqlite://{self.file}", None
            self.run("PRAGMA journal_mode = WAL")
            return
        self.server = server or (mariadb() if kind == "mysql" else running_services().postgres)
        with closing(self.server.connect()) as admin:
            admin.cursor().execute(f"CREATE DATABASE {self.name}" + " OWNER flintbook" * (kind == "postgresql"))
        self.url = f"{kind}://flintbook@127.0.0.1:{self.server.port}/{self.name}"
        self.secret = self.server.password

    def connect(self):
        """It commits each statement, unless it is told to BEGIN."""
        if self.kind == "sqlite":
            return sqlite3.connect(self.file, isolation_level=None)
        if self.kind == "mysql":
            return self.server.connect(self.name, "flintbook")
        return psycopg.connect(self.server.url(self.name), autocommit=True)

    def run(self, *statements):
        """The rows of the last statement."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return [tuple(row) for row in cursor.fetchall()] if cursor.description else None
