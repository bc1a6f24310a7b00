from ninja import Router

from workbook.api import (
    branch_routes,
    code_routes,
    dataset_routes,
    environment_routes,
    graph_routes,
    history_routes,
    merge_routes,
    nocode_routes,
    run_routes,
    template_routes,
)

router = Router()
for routes in (
    dataset_routes,
    graph_routes,
    run_routes,
    history_routes,
    code_routes,
    nocode_routes,
    branch_routes,
    merge_routes,
    template_routes,
    environment_routes,
):
    router.add_router("", routes.router)
