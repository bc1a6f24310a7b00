from django.contrib import admin
from django.http import HttpRequest

from builds.environments.models import Environment, Profile
from notifications.admin import ForSuperusers


@admin.register(Profile)
class ProfileAdmin(ForSuperusers):
    list_display = ["name", "description", "driver_memory_mb", "kernel_memory_mb"]
    search_fields = ["name", "python_packages", "r_packages"]


@admin.register(Environment)
class EnvironmentAdmin(ForSuperusers):
    list_display = ["id", "state", "locked_at", "error"]
    list_filter = ["state"]
    search_fields = ["id", "lock"]

    def has_add_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission
