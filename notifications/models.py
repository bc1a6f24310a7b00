from django.conf import settings
from django.core.validators import URLValidator
from django.db import models
from django.db.models import Q


class Message(models.Model):
    """A message is plain text, with the path of the page that says more."""

    title = models.CharField(max_length=255)
    body = models.TextField(blank=True)
    url = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return self.title


class Subject(models.Model):
    """A subject is a resource that a message is about. It has no foreign key, so deleting it hides the message."""

    message = models.ForeignKey(Message, on_delete=models.CASCADE, related_name="subjects")
    resource = models.UUIDField()


class InboxItem(models.Model):
    message = models.ForeignKey(Message, on_delete=models.CASCADE, related_name="items")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    read = models.BooleanField(default=False)


class EmailOptOut(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, primary_key=True, on_delete=models.CASCADE, related_name="+")


class Webhook(models.Model):
    class Format(models.TextChoices):
        JSON = "json", "Plain JSON"
        SLACK = "slack", "Slack"

    name = models.CharField(max_length=100, unique=True)
    url = models.CharField("URL", max_length=2000, validators=[URLValidator(["http", "https"])])
    format = models.CharField(max_length=10, choices=Format, default=Format.JSON)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        on_delete=models.CASCADE,
        related_name="+",
        help_text="It hears only of what this user can view.",
    )
    active = models.BooleanField(default=True)

    def __str__(self) -> str:
        return self.name


class Delivery(models.Model):
    """A delivery is a message on its way to a webhook, or else to a user's email address."""

    class State(models.TextChoices):
        PENDING = "pending"
        SENT = "sent"
        FAILED = "failed"
        WITHHELD = "withheld"

    message = models.ForeignKey(Message, on_delete=models.CASCADE, related_name="deliveries")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.CASCADE, related_name="+")
    webhook = models.ForeignKey(Webhook, null=True, on_delete=models.CASCADE, related_name="deliveries")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    due_at = models.DateTimeField()
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [models.Index(fields=["due_at"], condition=Q(state="pending"), name="pending_deliveries")]
