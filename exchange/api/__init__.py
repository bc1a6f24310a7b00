from ninja import Router

from exchange.api import code_routes, command_routes, workbook_routes

router = Router()
router.add_router("", workbook_routes.router)
router.add_router("", code_routes.router)
router.add_router("", command_routes.router)
