from django.contrib.auth.models import User
from django.http import HttpRequest


class Request(HttpRequest):
    """This request has passed the API's authentication, by session or by token."""

    auth: User
