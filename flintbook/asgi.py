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
