"""A web address is a store of one file."""

import ssl
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager
from email.message import Message
from itertools import chain
from pathlib import PurePosixPath
from urllib.parse import unquote

import httpx

from runtime.connectors.protocol import CONNECT_SECONDS, Login
from runtime.connectors.stores.network import unreachable
from runtime.connectors.stores.patterns import Pattern
from runtime.connectors.stores.store import SILENCE_SECONDS, Found, Opened, Store
from runtime.refusal import Refused

MAX_REDIRECTS = 10
_SUFFIXES = {
    "text/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "application/json": ".json",
    "application/x-ndjson": ".jsonl",
    "application/ndjson": ".jsonl",
    "application/jsonl": ".jsonl",
    "application/vnd.apache.parquet": ".parquet",
}
# The readers know Excel, Parquet, zip and gzip by their first bytes, so only these names have to say the format.
_TELLING = {*_SUFFIXES.values(), ".ndjson", ".tab", ".psv"}
_CAUSES = {
    401: "refused the login. Check the user and the secret",
    403: "gives this login no right to read the file",
    404: "has no file at this address",
    410: "has no file at this address any more",
}


class Web(Store):
    is_one_file = True

    def __init__(self, login: Login) -> None:
        address, self._login = login.address, login
        host = f"[{address.host}]" if ":" in address.host else address.host
        self._url = httpx.URL(f"https://{host}:{address.port}{address.path}")
        self._name = unquote(PurePosixPath(address.path.partition("?")[0]).name) or address.host

    def test(self) -> str:
        with self.opened(Found(self._name)):
            return f"{self._url.host} has the file {self._name}. TLS is in use, and the certificate is verified."

    def files(self, pattern: Pattern) -> Iterator[Found]:
        yield Found(self._name)

    @contextmanager
    def opened(self, file: Found) -> Iterator[Opened]:
        with self._answer() as answer:
            if answer.status_code != httpx.codes.OK:
                cause = _CAUSES.get(answer.status_code, "did not send the file")
                raise Refused(f"The host {answer.url.host} {cause} (status {answer.status_code}).")
            if answer.headers.get("Content-Encoding", "").lower() not in ("", "identity", "gzip"):
                raise Refused(f"The host {answer.url.host} packed the file in another way than gzip.")
            # A gzip is left to the readers, which notice one that is cut off or unpacks without end.
            chunks = answer.iter_raw()
            first = next(chunks, b"")
            if first.lstrip()[:20].lower().startswith((b"<!doctype html", b"<html")):
                raise Refused(f"The host {answer.url.host} sent a web page, perhaps to sign in, and not a file.")
            yield Opened(chain([first], chunks), "", self._read_as(answer.headers))

    @contextmanager
    def _answer(self) -> Iterator[httpx.Response]:
        url = self._url
        client = httpx.Client(
            verify=ssl.create_default_context(cafile=self._login.authorities),
            trust_env=False,
            timeout=httpx.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
            headers={"Accept-Encoding": "identity", "User-Agent": "Flintbook"},
        )
        try:
            with client:
                for _ in range(MAX_REDIRECTS + 1):
                    request = client.build_request("GET", url, headers=self._authorization(url))
                    with closing(client.send(request, stream=True)) as answer:
                        if answer.next_request is None:
                            yield answer
                            return
                    if answer.next_request.url.scheme != "https":
                        raise Refused(f"The host {url.host} redirects to an address without TLS, which is not read.")
                    url = answer.next_request.url
        except httpx.HTTPError as error:
            raise unreachable(url.host, error) from None
        raise Refused(f"The host {self._url.host} redirects more than {MAX_REDIRECTS} times.")

    def _authorization(self, url: httpx.URL) -> dict[str, str]:
        user, secret = self._login.address.user, self._login.secret
        if (url.host, url.port or 443) != (self._url.host, self._url.port or 443) or not (user or secret):
            return {}
        if user:
            return {"Authorization": "Basic " + b64encode(f"{user}:{secret}".encode()).decode()}
        if not (secret.isascii() and secret.strip().isprintable()):
            raise Refused("The secret is sent as a token, so it must be one line of ASCII. A password needs a user.")
        return {"Authorization": f"Bearer {secret.strip()}"}

    def _read_as(self, headers: httpx.Headers) -> str:
        told = Message()
        for header in ("Content-Disposition", "Content-Type"):
            told[header] = headers.get(header, "")
        for name in (self._name, told.get_filename() or ""):
            if PurePosixPath(name.lower().removesuffix(".gz")).suffix in _TELLING:
                return name
        kind = told.get_content_type()
        return "file" + (".json" if kind.endswith("+json") else _SUFFIXES.get(kind, ""))
