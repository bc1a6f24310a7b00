from tests.access.world import Call, routes

routes(
    {
        "GET /lineage/columns": lambda w: Call("viewer", query={"dataset": w.dataset, "column": "id"}),
        "GET /lineage/datasets/{id}/columns": lambda w: Call("viewer", {"id": w.dataset}),
    }
)
