"""A login to MySQL verifies TLS, and its failure names the cause."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import certifi
import pymysql

from runtime.connectors.addresses import Address, parse
from runtime.connectors.mysql import failures, reading, session
from runtime.connectors.protocol import Login
from tests.support.certificates import Authority
from tests.support.relations import refusal
from tests.support.sources import MariaDB, Source


def log_in(url, secret="", authorities=None):
    return reading.test(Login(parse(url), secret, str(authorities or certifi.where())))


def test_tls_is_verified_unless_the_url_says_otherwise(tmp_path):
    server = MariaDB(authority := Authority(tmp_path))
    try:
        shop = Source("mysql", server=server)
        url, by_name, secret = shop.url, shop.url.replace("127.0.0.1", "localhost"), shop.secret
        assert log_in(url, secret, authority.file).endswith("as flintbook, over TLSv1.3.")
        assert "certificate is not trusted" in refusal(log_in, url, secret)
        assert "certificate is not trusted" in refusal(log_in, f"{url}?sslmode=verify-ca", secret)
        assert "not for the name localhost" in refusal(log_in, by_name, secret, authority.file)
        assert "over TLS" in log_in(f"{by_name}?sslmode=verify-ca", secret, authority.file)
        assert log_in(f"{url}?sslmode=require", secret).endswith("a certificate that was not verified.")
        assert log_in(f"{url}?sslmode=disable", secret).endswith("without TLS.")
    finally:
        server.remove()


def test_only_a_loopback_address_may_lack_tls(monkeypatch):
    shop = Source("mysql")
    assert log_in(shop.url, shop.secret).endswith("without TLS.")
    for mode in ("require", "verify-ca", "verify-full"):
        assert "offers no TLS" in refusal(log_in, f"{shop.url}?sslmode={mode}", shop.secret)
    monkeypatch.setattr(Address, "is_loopback", False)
    assert "offers no TLS" in refusal(log_in, shop.url, shop.secret)


def test_a_failure_names_its_cause(monkeypatch):
    shop = Source("mysql")
    assert refusal(log_in, shop.url, "wrong").startswith("The server refused the login of flintbook.")
    assert f"has no database {shop.name}x" in refusal(log_in, f"{shop.url}x", shop.secret)
    assert "no right to a database mysql" in refusal(log_in, shop.url.replace(shop.name, "mysql"), shop.secret)
    monkeypatch.setattr(session, "CONNECT_SECONDS", 0.2)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        url = f"mysql://user@127.0.0.1:{own.getsockname()[1]}/shop"
        assert "can't be reached: Connection refused" in refusal(log_in, url)
        own.listen()
        assert "did not answer in time" in refusal(log_in, url)


def test_only_the_login_has_a_time_limit(monkeypatch):
    shop = Source("mysql")
    monkeypatch.setattr(session, "CONNECT_SECONDS", 0.5)
    with session.session(Login(parse(shop.url), shop.secret, certifi.where())) as connection:
        assert session.rows_of(connection, "SELECT SLEEP(0.6), @@net_write_timeout") == [(0, 3600)]


def answering(packets, url_ending=""):
    """Logs in to a server that sends these bytes. Returns the error, and all that the server received."""
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        attempt = pool.submit(log_in, f"mysql://user@127.0.0.1:{listener.getsockname()[1]}/shop{url_ending}")
        with closing(listener.accept()[0]) as line:
            line.sendall(packets)
            return attempt.exception(), line.recv(2**16)


def test_a_server_that_asks_for_a_file_gets_none(tmp_path):
    (file := tmp_path / "own.txt").write_text("private")
    greeting, ok = b"\x0a8.0.0\0" + bytes(4) + b"saltsalt\0\x80\x82" + bytes(28), bytes(7)
    packets = [(0, greeting), (2, ok), (1, ok), (1, b"\xfb" + bytes(file))]
    sent = b"".join(len(data).to_bytes(3, "little") + bytes([number]) + data for number, data in packets)
    error, received = answering(sent, "?sslmode=disable")
    assert "LOAD_LOCAL" in str(error) and b"time_zone" in received and b"private" not in received


def test_another_kind_of_server_is_named():
    assert "did not answer as MySQL" in str(answering(b"HTTP/1.1 400 Bad Request\r\n\r\n")[0])


def test_an_error_does_not_show_where_the_secret_stood_in_it():
    login = Login(parse("mysql://loader@127.0.0.1/shop"), "shop", "")
    error = pymysql.ProgrammingError(1146, "Table 'shop.orders' doesn't exist")
    assert str(failures.of_statement(error, login)) == "A table is missing: error 1146."
