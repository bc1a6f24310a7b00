"""Flintbook's own Uvicorn serves this application, and so can another server: `daphne flintbook.asgi:application`."""

import os

from django.apps import apps

from flintbook.home import prepare_web_process

# Flintbook's own commands have set Django up already. The imports below need that.
if not apps.ready:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "flintbook.settings")
    prepare_web_process()

from channels.auth import AuthMiddlewareStack
from channels.routing import ProtocolTypeRouter, URLRouter
from django.urls import path

from flintbook.body_limit import limit_bodies
from flintbook.handler import OneThreadHandler
from live.sockets import LiveSocket

websocket_urlpatterns = [path("ws/live", LiveSocket.as_asgi())]

application = ProtocolTypeRouter(
    {
        "http": limit_bodies(OneThreadHandler()),
        "websocket": AuthMiddlewareStack(URLRouter(websocket_urlpatterns)),
    }
)
