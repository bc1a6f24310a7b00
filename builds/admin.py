from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from builds.environments import admin as environments_admin  # noqa: F401
from builds.jobs import job_access, sessions
from builds.models import Job, SparkModule
from catalog import permissions
from catalog.admin import UseCaseAdmin, acting_user


@admin.register(SparkModule)
class SparkModuleAdmin(UseCaseAdmin):
    list_display = ["id", "state", "user", "environment", "build", "created_at", "stopped_at", "end_reason"]
    list_filter = ["state", "environment"]
    ordering = ["-created_at"]
    exclude = ["editors"]
    actions = ["stop"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[SparkModule]:
        return sessions.modules_of(acting_user(request))

    @admin.action(description="Stop the selected modules")
    def stop(self, request: HttpRequest, modules: QuerySet[SparkModule]) -> None:
        sessions.request_stop(modules, f"{acting_user(request).username} stopped the module.")
        self.message_user(request, "The modules are stopping.")


@admin.register(Job)
class JobAdmin(UseCaseAdmin):
    list_display = ["name", "source", "status", "build", "module", "created_at", "finished_at"]
    list_filter = ["status", "build__interactive"]
    list_select_related = ["source", "build", "module"]
    search_fields = ["name"]
    ordering = ["-turn"]
    fields = [
        "id",
        "name",
        "source",
        "status",
        "build",
        "module",
        "created_at",
        "started_at",
        "finished_at",
        "environment",
        "module_note",
    ]
    actions = ["cancel"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        # The list names each job's source, so the user must be able to view that too.
        user = acting_user(request)
        return job_access.visible(user).filter(source__in=permissions.allowed(user, with_trash=True))

    @admin.action(description="Cancel the selected jobs")
    def cancel(self, request: HttpRequest, chosen: QuerySet[Job]) -> None:
        job_access.cancel(acting_user(request), chosen.values_list("pk", flat=True), alone=True)
        self.message_user(request, "The jobs are being canceled.")
