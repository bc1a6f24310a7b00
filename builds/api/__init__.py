from ninja import Router

from builds.api import build_routes, job_routes, progress_routes, schedule_routes
from builds.environments import api as environment_routes

router = Router()
router.add_router("", job_routes.router)
router.add_router("", environment_routes.router)
router.add_router("", build_routes.router)
router.add_router("", progress_routes.router)
router.add_router("", schedule_routes.router)
