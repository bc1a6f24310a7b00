"""Reads from PostgreSQL as a connector does, but in this process."""

import certifi

from runtime.connectors import addresses
from runtime.connectors.postgres import reading
from runtime.connectors.protocol import Login, Selection
from tests.support.relations import rows_in
from tests.support.sources import Source


def login(url, secret, authorities=None):
    return Login(addresses.parse(url), secret, str(authorities or certifi.where()))


class Shop(Source):
    """`options` are those of CREATE DATABASE."""

    def __init__(self, server=None, options=""):
        super().__init__("postgresql", server=server)
        if options:
            self.as_admin(f"DROP DATABASE {self.name}", f"CREATE DATABASE {self.name} OWNER flintbook {options}")
        self.login = login(self.url, self.secret)

    def as_admin(self, *statements):
        with self.server.connect() as admin:
            for statement in statements:
                admin.execute(statement)

    def opened(self, table="", *, query="", as_text=(), by=None):
        return reading.opened(by or self.login, Selection(table, query, tuple(as_text)))

    def read(self, table="", **options):
        with self.opened(table, **options) as relation:
            return rows_in(relation)

    def values(self, table="", **options):
        """The first column."""
        return self.read(table, **options).column(0).to_pylist()
