"""A session with PostgreSQL is verified, and its failures name their causes."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from runtime.connectors.postgres import reading, session
from tests.support.certificates import Authority
from tests.support.postgres_reads import Shop, login
from tests.support.relations import refusal, rows_in
from tests.support.server import eventually
from tests.support.services import Postgres

IS_ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
ENDLESS = "SELECT generate_series(1, 1e12::bigint), repeat('x', 10000)"


@pytest.fixture(scope="module")
def shop():
    return Shop()


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def secure(authority):
    """Its server has a certificate for 127.0.0.1, and also takes connections in the clear."""
    server = Postgres()
    server.stop()
    issued = authority.issue(folder=server.folder, owner=server.options["user"])
    server.command += ["-l", f"--ssl_cert_file={issued.certificate}", f"--ssl_key_file={issued.key}"]
    server.start()
    yield Shop(server)
    server.remove()


def test_a_certificate_and_its_name_are_verified(secure, authority, tmp_path):
    other, by_name = Authority(tmp_path).file, secure.url.replace("127.0.0.1", "localhost")
    for url, trusted, said, is_encrypted in [
        (secure.url, authority.file, "over TLS.", True),
        (f"{by_name}?sslmode=verify-ca", authority.file, "over TLS.", True),
        (f"{by_name}?sslmode=require", other, "over TLS that is not verified.", True),
        (f"{by_name}?sslmode=disable", other, "without TLS.", False),
    ]:
        assert reading.test(by := login(url, secure.secret, trusted)).endswith(f" answered, {said}")
        assert secure.values(query=IS_ENCRYPTED, by=by) == [is_encrypted]
    for url, trusted, said in [
        (secure.url, other, "an authority that is not trusted"),
        (f"{secure.url}?sslmode=verify-ca", other, "an authority that is not trusted"),
        (by_name, authority.file, "is for another host name"),
    ]:
        assert said in refusal(reading.test, login(url, secure.secret, trusted))


def test_only_a_loopback_address_may_lack_tls_unasked(shop):
    assert reading.test(shop.login).endswith("without TLS.")
    # This spelling leads to the same server, but does not count as loopback.
    for url in (shop.url.replace("127.0.0.1", "127.1"), f"{shop.url}?sslmode=require"):
        assert "offers no TLS" in refusal(reading.test, login(url, shop.secret))


def test_a_failed_login_names_its_cause(shop):
    role = f"{shop.name}_guest"
    shop.as_admin(f"CREATE ROLE {role} PASSWORD '{shop.secret}' CONNECTION LIMIT 1")
    guest = login(shop.url.replace("flintbook@", f"{role}@"), shop.secret)
    assert "refused the login of flintbook" in refusal(reading.test, login(shop.url, "wrong"))
    assert "has no database" in refusal(reading.test, login(f"{shop.url}_old", shop.secret))
    assert "lacks the right to log in" in refusal(reading.test, guest)
    shop.as_admin(f"ALTER ROLE {role} LOGIN")
    assert "no more connections" in refusal(shop.read, query="SELECT 1", by=guest)


def test_an_error_that_would_hold_the_secret_is_cut_short(shop):
    assert refusal(shop.read, query=f"SELECT 'x{shop.secret}'::int") == "PostgreSQL reported an error."


def test_no_password_comes_from_the_environment(shop, tmp_path, monkeypatch):
    (file := tmp_path / ".pgpass").write_text(f"*:*:*:*:{shop.secret}\n")
    file.chmod(0o600)
    for name, value in {"HOME": tmp_path, "PGPASSFILE": file, "PGPASSWORD": shop.secret}.items():
        monkeypatch.setenv(name, str(value))
    assert "refused the login" in refusal(reading.test, login(shop.url, ""))


def test_a_host_that_is_not_there_or_never_answers(monkeypatch):
    monkeypatch.setattr(session, "CONNECT_SECONDS", 2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        by = login(f"postgresql://me@127.0.0.1:{silent.getsockname()[1]}/shop", "secret")
        assert refusal(reading.test, by).startswith("Nothing can be reached at 127.0.0.1:")
        silent.listen()
        assert "did not answer in time" in refusal(reading.test, by)

    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    # No such name can even be looked up.
    assert "The host a..b was not found" in refusal(reading.test, login("postgresql://me@a..b/shop", "secret"))
    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert "The host db.invalid was not found" in refusal(reading.test, login("postgresql://me@db.invalid/shop", "x"))


class Cable:
    """A way to a shop's server that can be cut, so that neither end hears a goodbye."""

    def __init__(self, shop):
        self._port, self._ends = shop.server.port, [socket.create_server(("127.0.0.1", 0))]
        self.login = login(shop.url.replace(f":{self._port}/", f":{self._ends[0].getsockname()[1]}/"), shop.secret)
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        for end in self._ends:
            with end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                pair = self._ends[0].accept()[0], socket.create_connection(("127.0.0.1", self._port))
                self._ends += pair
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, target):
        with suppress(OSError):
            while content := source.recv(2**16):
                target.sendall(content)
            target.shutdown(socket.SHUT_WR)


@pytest.mark.parametrize("says_goodbye", [True, False])
def test_a_source_that_dies_midway_is_an_error(shop, says_goodbye):
    cable = Cable(shop)
    with shop.opened(query=ENDLESS, by=cable.login) as relation:
        assert len(next(batches := relation.batches()))
        shop.server.end_sessions(shop.url) if says_goodbye else cable.cut()
        assert "was lost midway" in refusal(lambda: sum(map(len, batches)))
    cable.cut()


def test_the_query_of_a_connector_that_is_gone_ends(shop):
    def is_sleeping():
        return shop.run("SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'")

    cable = Cable(shop)
    with ThreadPoolExecutor() as aside, shop.opened(query="SELECT pg_sleep(600)", by=cable.login) as relation:
        aside.submit(rows_in, relation)
        eventually(is_sleeping)
        cable.cut()
        assert eventually(lambda: not is_sleeping())


def test_a_read_that_fails_early_does_not_wait_for_the_rest(shop):
    assert "holds infinity" in refusal(shop.read, query=f"{ENDLESS}, 'infinity'::date")
