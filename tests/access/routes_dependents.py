from tests.access.routes_objects import store
from tests.access.world import Call, routes


def restriction(w):
    return {"resource_id": w.once(store).writeback_id, "id": w.once(store).writeback.resource.restrictions.get().pk}


routes(
    {
        "POST /resources/dependents": lambda w: w.workbook and Call("editor", body={"ids": [w.dataset]}),
        "GET /resources/{resource_id}/restrictions": lambda w: Call("viewer", restriction(w)),
        "PUT /resources/{resource_id}/restrictions/{id}": lambda w: Call("owner", restriction(w), {"lifted": True}),
    }
)
