from ninja import Router

from health.api import check_routes, group_routes

router = Router(tags=["health"])
for module in (check_routes, group_routes):
    router.add_router("", module.router)
