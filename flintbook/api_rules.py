"""Every route of the REST API has the same parsing, the same rules for reads and repeats, and one shape of error."""

from collections.abc import Iterable, Sequence

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control
from ninja import NinjaAPI, Router
from ninja.errors import HttpError, ValidationError
from ninja.security.base import AuthBase

from common.errors import DISK_FULL, Refused, is_disk_full
from common.validation import explain, place_of
from flintbook.idempotency import make_idempotent
from flintbook.parsing import StorableJson
from flintbook.read_requests import snapshot_if_reading
from live.views import refuse_watching_others

MAX_FIELDS = 20


def new_api(routers: Iterable[Router], authentication: Sequence[AuthBase]) -> NinjaAPI:
    api = NinjaAPI(title="Flintbook", auth=authentication, parser=StorableJson(), docs_url=None)
    api.add_decorator(snapshot_if_reading, mode="view")
    api.add_decorator(refuse_watching_others)
    make_idempotent(api)
    # Each answer belongs to one user, and a right can end at any time, so no cache may keep them.
    api.add_decorator(cache_control(no_store=True), mode="view")
    for router in routers:
        api.add_router("", router)
    _answer_errors(api)
    return api


def _answer_errors(api: NinjaAPI) -> None:
    @api.exception_handler(Refused)
    def refused(request: HttpRequest, error: Refused) -> HttpResponse:
        return api.create_response(request, {"detail": str(error), **error.extra}, status=error.status)

    @api.exception_handler(Exception)
    def broke(request: HttpRequest, error: Exception) -> HttpResponse:
        if not is_disk_full(error):
            raise error
        return api.create_response(request, {"detail": DISK_FULL}, status=507)

    @api.exception_handler(HttpError)
    def failed(request: HttpRequest, error: HttpError) -> HttpResponse:
        # What the parser raises arrives inside an error that does not say why.
        cause = error.__cause__ if isinstance(error.__cause__, Refused) else error
        return api.create_response(request, {"detail": str(cause)}, status=error.status_code)

    @api.exception_handler(ValidationError)
    def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
        # Ninja's location starts with the part of the request, and in a body goes on with the route's argument.
        problems = [{**it, "loc": it["loc"][2 if it["loc"][0] == "body" else 1 :]} for it in error.errors]
        fields = {place_of(problem): problem["type"] for problem in problems[:MAX_FIELDS]}
        return api.create_response(request, {"detail": explain(problems, "The body"), "fields": fields}, status=422)
