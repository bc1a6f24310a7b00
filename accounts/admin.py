from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts import links, trust
from accounts.models import ApiToken

admin.site.site_header = admin.site.site_title = "Flintbook administration"
admin.site.unregister([User, Group])


class OnlySuperusersWrite(admin.ModelAdmin):
    """Whoever may set passwords or memberships can reach everything, so other staff may only look."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser


@admin.register(User)
class UserAdmin(OnlySuperusersWrite, auth_admin.UserAdmin):
    list_display = ["username", "email", "is_active", "is_superuser", "trusted", "last_login"]
    actions = ["make_sign_in_links"]

    # No admin can shut themself out, so one is always left.
    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["is_active", "is_staff", "is_superuser"] if obj == request.user else []

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser and obj != request.user

    @admin.display(boolean=True)
    def trusted(self, user: User) -> bool:
        return trust.is_trusted(user)

    @admin.action(description="Make one-time sign-in links", permissions=["change"])
    def make_sign_in_links(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            self.message_user(request, f"{user}: {request.build_absolute_uri(links.one_time_link(user))}")


@admin.register(Group)
class GroupAdmin(OnlySuperusersWrite, auth_admin.GroupAdmin):
    pass


@admin.register(ApiToken)
class ApiTokenAdmin(admin.ModelAdmin):
    list_display = ["name", "user", "created_at", "last_used_at"]
    search_fields = ["name", "user__username"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
