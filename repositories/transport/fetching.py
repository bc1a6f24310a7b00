"""Dulwich serves clone and fetch."""

from collections.abc import Iterable
from io import BytesIO
from typing import IO, Any, cast
from uuid import UUID

from django.contrib.auth.models import User
from dulwich.errors import GitProtocolError
from dulwich.protocol import CAPABILITY_FILTER, CAPABILITY_NO_DONE, Protocol, pkt_line
from dulwich.server import DictBackend, UploadPackHandler

from common.errors import Refused
from repositories import hosting
from repositories.git import Git

NOT_OFFERED = (
    # A partial clone would come back for single files, which dulwich does not serve.
    CAPABILITY_FILTER,
    # With no-done, git looks for a second shallow list before the pack, which dulwich does not send.
    CAPABILITY_NO_DONE,
)


class _Handler(UploadPackHandler):
    def capabilities(self) -> list[bytes]:
        return [capability for capability in super().capabilities() if capability not in NOT_OFFERED]

    def set_client_capabilities(self, caps: Iterable[bytes]) -> None:
        # Git asks for the filter capability even when it was not offered.
        super().set_client_capabilities([capability for capability in caps if capability != CAPABILITY_FILTER])


def advertise(user: User, repository_id: UUID) -> bytes:
    answer = BytesIO()
    with hosting.reading(user, repository_id) as git:
        _serve(git, b"", answer, advertise_refs=True)
    return answer.getvalue()


def fetch(user: User, repository_id: UUID, request: bytes, answer: IO[bytes]) -> None:
    with hosting.reading(user, repository_id) as git:
        try:
            _serve(git, _servable(request), answer, advertise_refs=False)
        # Dulwich raises any of these errors for a malformed request.
        except (GitProtocolError, AssertionError, LookupError, ValueError) as error:
            raise Refused(f"This fetch can't be served: {error}. If a branch has just moved, try again.") from None


def _serve(git: Git, request: bytes, answer: IO[bytes], *, advertise_refs: bool) -> None:
    backend = DictBackend({"/": cast(Any, git.repo)})
    protocol = Protocol(BytesIO(request).read, answer.write)
    _Handler(backend, ["/"], protocol, stateless_rpc=True, advertise_refs=advertise_refs).handle()


def _servable(request: bytes) -> bytes:
    """Dulwich fails on a shallow clone that names no depth, so that one is served as if it had nothing yet."""
    stream, lines = BytesIO(request), []
    protocol = Protocol(stream.read, BytesIO().write)
    while stream.tell() < len(request):
        lines.append(protocol.read_pkt_line())
    commands = {line.partition(b" ")[0] for line in lines if line}
    if b"shallow" not in commands or b"deepen" in commands:
        return request
    return b"".join(pkt_line(line) for line in lines if not (line or b"").startswith((b"shallow ", b"have ")))
