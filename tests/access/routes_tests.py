from tests.access.routes_commands import own_build
from tests.access.routes_workbook import on_job, on_workbook
from tests.access.world import Call, routes

routes(
    {
        "GET /workbooks/{id}/tests": on_workbook("viewer"),
        "POST /workbooks/{id}/tests/runs": on_workbook("editor", {}),
        "GET /jobs/{id}/findings": on_job,
        "GET /builds/{id}/test-report": lambda w: Call("owner", {"id": w.once(own_build)}, personal=True),
    }
)
