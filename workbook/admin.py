from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from catalog import permissions
from catalog.admin import UseCaseAdmin, acting_user
from workbook.models import Workbook


@admin.register(Workbook)
class WorkbookAdmin(UseCaseAdmin):
    list_display = ["__str__", "resource__created_by", "resource__updated_at"]
    list_select_related = ["resource__created_by"]
    search_fields = ["resource__name"]
    ordering = ["resource__name"]
    fields = ["resource", "branch_names"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Workbook]:
        return Workbook.objects.filter(resource__in=permissions.allowed(acting_user(request)))

    def view_on_site(self, workbook: Workbook) -> str:
        return f"/workbooks/{workbook.pk}"

    @admin.display(description="Branches")
    def branch_names(self, workbook: Workbook) -> str:
        return ", ".join(workbook.named_branches().values_list("name", flat=True))
