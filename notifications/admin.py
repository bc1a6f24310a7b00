from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from notifications.inbox import notify
from notifications.models import Delivery, Webhook


class ForSuperusers(admin.ModelAdmin):
    """A webhook can act as any user, and a delivery shows anybody's message."""

    def has_module_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return request.user.is_superuser

    has_view_permission = has_add_permission = has_module_permission
    has_change_permission = has_delete_permission = has_module_permission


@admin.register(Webhook)
class WebhookAdmin(ForSuperusers):
    list_display = ["name", "format", "user", "active"]
    actions = ["send_test"]

    @admin.action(description="Send a test message")
    def send_test(self, request: HttpRequest, webhooks: QuerySet[Webhook]) -> None:
        notify([], title="A test message from Flintbook", about=[], webhooks=webhooks)
        self.message_user(request, "It is on its way to the active ones. Deliveries shows how it went.")


@admin.register(Delivery)
class DeliveryAdmin(ForSuperusers):
    list_display = ["message", "user", "webhook", "state", "attempts", "due_at", "error"]
    list_filter = ["state", "webhook"]
    list_select_related = ["message", "user", "webhook"]

    def has_add_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    has_change_permission = has_add_permission
