"""Django's admin shows the catalog. Every change goes through a use case, with its checks and its audit entry."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import Group, Permission, User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from catalog import moving, permissions, resources, sharing, trash
from catalog.models import AuditEntry, Dataset, GroupGrant, Resource, UserGrant
from catalog.permissions import Role
from common.errors import Refused


def acting_user(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


class UseCaseAdmin(admin.ModelAdmin):
    """An admin page is read-only unless a subclass says otherwise. A use case's refusal is shown as a message."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except Refused as refusal:
            return self._refuse(request, refusal)

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changelist_view(request, *args, **kwargs)
        except Refused as refusal:
            return self._refuse(request, refusal)

    def _refuse(self, request: HttpRequest, refusal: Refused) -> HttpResponse:
        self.message_user(request, str(refusal), messages.ERROR)
        return HttpResponseRedirect(request.path)


class RoleField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Permission) -> str:
        return obj.name


class GrantForm(forms.ModelForm):
    permission = RoleField(
        Permission.objects.filter(content_type__app_label="catalog", codename__in=list(Role)), label="Role"
    )


class UserGrantInline(admin.TabularInline):
    model: type[UserGrant | GroupGrant] = UserGrant
    form = GrantForm
    fields = ["user", "permission"]
    extra = 0


class GroupGrantInline(UserGrantInline):
    model = GroupGrant
    fields = ["group", "permission"]


@admin.register(Resource)
class ResourceAdmin(UseCaseAdmin):
    list_filter = ["kind", ("trashed_at", admin.EmptyFieldListFilter)]
    search_fields = ["name"]
    ordering = ["name"]
    readonly_fields = ["kind", "created_by", "created_at", "trashed_at"]
    fields = ["name", *readonly_fields]
    inlines = [UserGrantInline, GroupGrantInline]
    actions = ["move_to_trash", "restore"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Resource]:
        user = acting_user(request)
        return permissions.allowed(user) | permissions.allowed(user, Role.OWNER, with_trash=True)

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        def path(resource: Resource) -> str:
            chains = resources.visible_ancestors(acting_user(request), [resource.pk], with_trash=True)
            return resources.chain_path(chains[resource.pk])

        return ["name", "kind", path, "created_by", "trashed_at"]

    def has_change_permission(self, request: HttpRequest, obj: Resource | None = None) -> bool:
        user = acting_user(request)
        return user.has_perm("catalog.change_resource") and (obj is None or permissions.may(user, Role.OWNER, obj.pk))

    def save_model(self, request: HttpRequest, obj: Resource, form: Any, change: bool) -> None:
        if "name" in form.changed_data:
            moving.rename(acting_user(request), obj.pk, obj.name)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        given: dict[User | Group, Role | None] = {}
        taken: set[User | Group] = set()
        for formset in formsets:
            written = formset.save(commit=False)
            given |= {permissions.grantee(grant): Role(grant.permission.codename) for grant in written}
            replaced = [grant.pk for grant in [*written, *formset.deleted_objects] if grant.pk]
            taken |= {permissions.grantee(grant) for grant in formset.model.objects.filter(pk__in=replaced)}
        # New owners come first, so that a project can change hands in one save.
        changes = sorted((dict.fromkeys(taken) | given).items(), key=lambda change: change[1] is not Role.OWNER)
        for grantee, role in changes:
            sharing.share(
                acting_user(request), form.instance.pk, str(grantee), role, is_group=isinstance(grantee, Group)
            )

    @admin.action(description="Move to the trash", permissions=["change"])
    def move_to_trash(self, request: HttpRequest, chosen: QuerySet[Resource]) -> None:
        trash.trash(acting_user(request), chosen.values_list("pk", flat=True))

    @admin.action(description="Restore from the trash", permissions=["change"])
    def restore(self, request: HttpRequest, chosen: QuerySet[Resource]) -> None:
        trash.restore(acting_user(request), chosen.values_list("pk", flat=True))


@admin.register(Dataset)
class DatasetAdmin(UseCaseAdmin):
    list_display = ["resource", "written_by", "transaction_count"]
    fields = ["resource", "written_by", "transaction_count"]
    search_fields = ["resource__name"]
    ordering = ["resource__name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Dataset]:
        return Dataset.objects.filter(resource__in=permissions.allowed(acting_user(request)))

    def written_by(self, dataset: Dataset) -> str:
        return "code" if dataset.producer_key else "uploads"

    def transaction_count(self, dataset: Dataset) -> int:
        return dataset.transactions.count()


@admin.register(AuditEntry)
class AuditEntryAdmin(UseCaseAdmin):
    list_display = ["at", "username", "action", "path", "detail"]
    list_filter = ["action"]
    search_fields = ["username", "path", "detail"]
    date_hierarchy = "at"

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # Only superusers may read the audit log, because its entries name whole paths.
        return request.user.is_superuser
