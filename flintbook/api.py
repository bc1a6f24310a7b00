"""The REST API: every app's routes, behind one authentication and one shape of error."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError

from accounts import api as accounts
from accounts.authentication import AUTHENTICATION
from builds import api as builds
from catalog.api import datasets, files, uploads
from common.errors import DISK_FULL, Refused, is_disk_full
from common.validation import explain, place_of
from exchange import api as exchange
from flintbook.idempotency import make_idempotent
from flintbook.parsing import StorableJson
from flintbook.read_requests import snapshot_if_reading
from health import api as health
from lineage import api as lineage
from live.views import refuse_watching_others
from notifications import api as notifications
from ontology import api as ontology
from operations import api as operations
from repositories import api as repositories
from workbook import api as workbook

MAX_FIELDS = 20

api = NinjaAPI(title="Flintbook", auth=AUTHENTICATION, parser=StorableJson(), docs_url=None)
api.add_decorator(snapshot_if_reading, mode="view")
api.add_decorator(refuse_watching_others)
make_idempotent(api)
# Answers are one user's, and a right can end at any time, so no cache may keep them.
api.add_decorator(cache_control(no_store=True), mode="view")
for module in (
    accounts,
    notifications,
    health,
    files,
    uploads,
    datasets,
    builds,
    workbook,
    exchange,
    lineage,
    ontology,
    operations,
    repositories,
):
    api.add_router("", module.router)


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
    # Ninja's location starts with the part of the request, and in a body goes on with the name of the route's argument.
    problems = [{**it, "loc": it["loc"][2 if it["loc"][0] == "body" else 1 :]} for it in error.errors]
    fields = {place_of(problem): problem["type"] for problem in problems[:MAX_FIELDS]}
    return api.create_response(request, {"detail": explain(problems, "The body"), "fields": fields}, status=422)
