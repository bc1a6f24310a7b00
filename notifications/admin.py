from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from notifications import addresses, pause
from notifications.inbox import notify
from notifications.models import Delivery, Webhook


class ForSuperusers(admin.ModelAdmin):
    """A webhook can act as any user, and a delivery shows anybody's message."""

    def has_module_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return request.user.is_superuser

    has_view_permission = has_add_permission = has_module_permission
    has_change_permission = has_delete_permission = has_module_permission


class AddressInput(forms.TextInput):
    def format_value(self, value: str | None) -> str | None:
        return addresses.masked(value) if value else None


class WebhookForm(forms.ModelForm):
    class Meta:
        widgets = {"url": AddressInput(attrs={"class": "vURLField"})}
        help_texts = {"url": "A login, as in https://user:password@host/path, is sent to that host and never shown."}

    def clean_url(self) -> str:
        try:
            url = addresses.with_login_of(self.instance.url, self.cleaned_data["url"])
            addresses.split(url)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
        return url


@admin.register(Webhook)
class WebhookAdmin(ForSuperusers):
    form = WebhookForm
    list_display = ["name", "format", "user", "active"]
    actions = ["send_test"]

    @admin.action(description="Send a test message")
    def send_test(self, request: HttpRequest, webhooks: QuerySet[Webhook]) -> None:
        notify([], title="A test message from Flintbook", about=[], webhooks=webhooks)
        sent = "It is on its way to the active ones. Deliveries shows how it went."
        self.message_user(request, f"It has to wait. {pause.NOTICE}" if pause.is_on() else sent)


@admin.register(Delivery)
class DeliveryAdmin(ForSuperusers):
    list_display = ["message", "user", "webhook", "state", "attempts", "due_at", "error"]
    list_filter = ["state", "webhook"]
    list_select_related = ["message", "user", "webhook"]

    def has_add_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    has_change_permission = has_add_permission
