"""A connection's URL is taken apart here, so that no driver gets an option that Flintbook does not know."""

import ipaddress
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from runtime.refusal import Refused

Kind = Literal["postgresql", "mysql", "sqlite", "s3", "https", "file"]

MAX_URL_LENGTH = 4000
_KINDS: dict[str, Kind] = {
    "postgresql": "postgresql",
    "postgres": "postgresql",
    "mysql": "mysql",
    "mariadb": "mysql",
    "sqlite": "sqlite",
    "s3": "s3",
    "https": "https",
    "file": "file",
}
_PORTS = {"postgresql": 5432, "mysql": 3306, "https": 443}
_OPTIONS = {"postgresql": ("sslmode",), "mysql": ("sslmode",), "s3": ("endpoint", "key_id", "region")}
SSL_MODES = ("verify-full", "verify-ca", "require", "disable")


@dataclass(frozen=True)
class Address:
    kind: Kind
    # For S3, the host is the bucket.
    host: str = ""
    port: int = 0
    user: str = ""
    # This is a database's name, a prefix in a bucket, a path on the server, or a web address's path and query.
    path: str = ""
    options: dict[str, str] = field(default_factory=dict)

    @property
    def is_database(self) -> bool:
        return self.kind in ("postgresql", "mysql", "sqlite")

    @property
    def is_on_server(self) -> bool:
        return self.kind in ("sqlite", "file")

    @property
    def is_loopback(self) -> bool:
        """Nothing crosses a network to such a host, so by default a server there may lack TLS."""
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def place(self) -> tuple[object, ...]:
        """Says where the data is, whoever logs in and however."""
        return self.kind, self.host, self.port, self.path, self.options.get("endpoint")


def without_password(url: str) -> tuple[str, str | None]:
    """Returns the URL without the password that it may hold, and that password."""
    parts = _split(url)
    if parts.password is None:
        return url.strip(), None
    netloc = f"{parts.username}@{parts.netloc.rpartition('@')[2]}"
    return url.strip().replace(parts.netloc, netloc, 1), unquote(parts.password)


def parse(url: str) -> Address:
    """An error never repeats the URL, which may hold a password that was put in the wrong place."""
    parts = _split(url)
    kind = _KINDS[parts.scheme]
    if parts.fragment or "#" in url:
        raise Refused("A URL can't hold a #. Write it as %23, and give a password as the secret.")
    if kind in ("sqlite", "file"):
        return _on_server(kind, parts)
    try:
        port = parts.port or _PORTS.get(kind, 0)
    except ValueError:
        raise Refused("The URL's port is not a number up to 65535. A password belongs in the secret.") from None
    host, user = parts.hostname or "", unquote(parts.username or "")
    if not host or not all(letter.isalnum() or letter in ".-_:" for letter in host):
        raise Refused(f"The URL needs the name of one {'bucket' if kind == 's3' else 'host'} after the //.")
    if kind == "https":
        # A password with a slash would pass for a port and a path, and be stored in the clear.
        if ":" in parts.netloc.rpartition("]")[2] and "@" in parts.path + parts.query:
            raise Refused("After a port, a URL can't hold an @. Write it as %40, and give a password as the secret.")
        return Address(kind, host, port, user, (parts.path or "/") + (f"?{parts.query}" if parts.query else ""))
    address = Address(kind, host, port, user, unquote(parts.path).strip("/"), _options(kind, parts.query))
    if "\0" in address.user + address.path or "@" in parts.path:
        raise Refused("The URL's path can't hold an @ or a null. Write @ as %40, and give a password as the secret.")
    if address.is_database and not (address.user and address.path):
        raise Refused(f"The URL needs a user and a database, as in {kind}://user@host/database.")
    if kind == "s3" and (user or port):
        raise Refused("An S3 URL reads s3://bucket/prefix?endpoint=https://host&key_id=ID.")
    return address


def _split(url: str) -> SplitResult:
    if len(url) > MAX_URL_LENGTH or not url.strip().isprintable():
        raise Refused(f"A URL is one line of at most {MAX_URL_LENGTH:,} characters.")
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        raise Refused("The URL's host can't be read. A password belongs in the secret.") from None
    if parts.scheme not in _KINDS:
        raise Refused("A URL starts with postgresql://, mysql://, sqlite:///, s3://, https:// or file:///.")
    return parts


def _on_server(kind: Kind, parts: SplitResult) -> Address:
    path = unquote(parts.path)
    if parts.netloc or parts.query or not path.startswith("/") or "\0" in path:
        raise Refused(f"The URL needs three slashes and a whole path, as in {kind}:///srv/data. Write ? as %3F.")
    return Address(kind, path="/" + path.strip("/"))


def _options(kind: Kind, query: str) -> dict[str, str]:
    options, known = dict(parse_qsl(query, keep_blank_values=True)), _OPTIONS[kind]
    if options.keys() - set(known):
        raise Refused(f"Such a URL takes no options but {', '.join(known)}. A password belongs in the secret.")
    if options.get("sslmode", SSL_MODES[0]) not in SSL_MODES:
        raise Refused(f"The sslmode is one of {', '.join(SSL_MODES)}.")
    if "endpoint" in options and (
        not options["endpoint"].startswith(("https://", "http://")) or "@" in options["endpoint"]
    ):
        raise Refused("The endpoint reads https://host, with no user or password.")
    return options
