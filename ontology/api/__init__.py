from ninja import Router

from ontology.api import object_routes, type_routes

router = Router()
router.add_router("", type_routes.router)
router.add_router("", object_routes.router)
