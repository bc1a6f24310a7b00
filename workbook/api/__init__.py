from ninja import Router

from workbook.api import (
    branch_command_routes,
    branch_routes,
    code_routes,
    dataset_routes,
    environment_routes,
    graph_routes,
    history_routes,
    merge_routes,
    nocode_routes,
    outline_routes,
    path_build_routes,
    run_routes,
    template_routes,
    testing_routes,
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
    outline_routes,
    path_build_routes,
    branch_command_routes,
    testing_routes,
):
    router.add_router("", routes.router)
