import hashlib

from django.conf import settings
from django.db import models


def digest_of(secret: str) -> str:
    """Our secrets are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


class ApiToken(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API token"
        permissions = [("run_unsandboxed", "Trusted to run code where there is no sandbox")]

    def __str__(self) -> str:
        return self.name


class SignInLink(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    class Meta:
        default_permissions = ()


class Receipt(models.Model):
    """A receipt records that a request with an `Idempotency-Key` has written. See `accounts.receipts`."""

    # The digest covers the user and the key together.
    digest = models.CharField(max_length=64, primary_key=True)
    # This field holds a keyed hash of the method, the address and the body.
    request = models.CharField(max_length=64)
    created_at = models.DateTimeField(db_index=True)
    # The status is None until the request has been answered.
    status = models.PositiveSmallIntegerField(null=True)
    sealed_answer = models.TextField(blank=True)

    class Meta:
        default_permissions = ()
