from ninja import Router

from lineage.api import columns, graph_routes

router = Router()
router.add_router("", graph_routes.router)
router.add_router("", columns.router)
