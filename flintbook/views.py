from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_safe

from builds.engine.lease import jobs_are_accepted

INDEX = settings.ROOT / "static" / "dist" / "index.html"

# Descriptions and plots are users' content: they may not load anything from elsewhere, or run scripts.
POLICY = "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; font-src 'self' data:"


@require_safe
@login_required
@never_cache
@ensure_csrf_cookie
def app(request: HttpRequest) -> HttpResponse:
    return HttpResponse(INDEX.read_bytes(), headers={"Content-Security-Policy": POLICY})


def healthz(request: HttpRequest) -> HttpResponse:
    if not jobs_are_accepted():
        return HttpResponse("No engine takes jobs yet.", status=503, content_type="text/plain")
    return HttpResponse("ok", content_type="text/plain")
