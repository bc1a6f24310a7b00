from django.test import Client


def call(user, method, path, body=None):
    """A request to the API, in this process."""
    client = Client(headers={"host": "localhost"})
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return getattr(client, method)(f"/api{path}", body, content_type="application/json")
