"""These views answer git's three requests. They take an API token and never a cookie, so no other site can send one."""

import zlib
from base64 import b64decode
from collections.abc import AsyncIterator, Callable
from functools import wraps
from tempfile import TemporaryFile
from typing import IO
from uuid import UUID

from asgiref.sync import sync_to_async
from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_POST
from dulwich.protocol import pkt_line

from accounts import tokens
from common import storage
from common.errors import Refused
from repositories.transport import fetching, pushing

FETCH, PUSH = "git-upload-pack", "git-receive-pack"
CHUNK = 2**18

View = Callable[..., HttpResponseBase]


def _with_token(view: Callable[[HttpRequest, User, UUID], HttpResponseBase]) -> View:
    @csrf_exempt
    @never_cache
    @wraps(view)
    def authenticated(request: HttpRequest, id: UUID, name: str = "") -> HttpResponseBase:
        user = tokens.user_of(_token(request))
        if user is None:
            response = _plain("Give an API token as the password. You can make one under Account.", 401)
            response["WWW-Authenticate"] = 'Basic realm="Flintbook"'
            return response
        try:
            return view(request, user, id)
        except Refused as refusal:
            return _plain(str(refusal), refusal.status)

    return authenticated


@require_GET
@_with_token
def advertise(request: HttpRequest, user: User, repository_id: UUID) -> HttpResponse:
    service = request.GET.get("service")
    if service not in (FETCH, PUSH):
        raise Refused("This address is for git clone, fetch and push.")
    refs = (fetching if service == FETCH else pushing).advertise(user, repository_id)
    heading = pkt_line(f"# service={service}\n".encode()) + pkt_line(None)
    return HttpResponse(heading + refs, content_type=f"application/x-{service}-advertisement")


@require_POST
@_with_token
def fetch(request: HttpRequest, user: User, repository_id: UUID) -> StreamingHttpResponse:
    answer = TemporaryFile(dir=storage.temporary_folder())  # noqa: SIM115 (the stream closes it)
    fetching.fetch(user, repository_id, _body(request), answer)
    return StreamingHttpResponse(_stream(answer), content_type=f"application/x-{FETCH}-result")


@require_POST
@_with_token
def push(request: HttpRequest, user: User, repository_id: UUID) -> HttpResponse:
    return HttpResponse(pushing.push(user, repository_id, _body(request)), content_type=f"application/x-{PUSH}-result")


def _token(request: HttpRequest) -> str:
    scheme, _, value = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return value.strip()
    try:
        return b64decode(value).decode().partition(":")[2] if scheme.lower() == "basic" else ""
    except ValueError:
        return ""


def _body(request: HttpRequest) -> bytes:
    """Reads up to one byte past the limit, which is enough to tell that a push is too large."""
    most = settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1
    body = request.read(most)
    if request.headers.get("Content-Encoding") != "gzip":
        return body
    try:
        return zlib.decompressobj(wbits=zlib.MAX_WBITS | 16).decompress(body, most)
    except zlib.error:
        raise Refused("The request is not valid gzip.") from None


def _plain(message: str, status: int) -> HttpResponse:
    """Returns a plain-text response, which git shows to its user."""
    return HttpResponse(f"{message}\n", status=status, content_type="text/plain; charset=utf-8")


async def _stream(file: IO[bytes]) -> AsyncIterator[bytes]:
    with file:
        file.seek(0)
        while chunk := await sync_to_async(file.read)(CHUNK):
            yield chunk


# The name is only there for git to call the clone's folder by, so a rename or a move breaks no clone.
urlpatterns = [
    path(f"{repository}.git/{request}", view)
    for repository in ("<uuid:id>", "<uuid:id>/<name>")
    for request, view in (("info/refs", advertise), (FETCH, fetch), (PUSH, push))
]
