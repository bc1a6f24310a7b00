from django.contrib import admin
from django.urls import include, path, re_path

from flintbook import other_servers, views
from flintbook.api import api

urlpatterns = [
    path("api/", api.urls),
    path("admin/", admin.site.urls),
    path("git/", include("repositories.transport.views")),
    path("healthz", views.healthz),
    *other_servers.urlpatterns,
    path("", include("accounts.urls")),
    re_path(r"^(?!api/|static/|admin$)", views.app),
]
