from lineage import snapshots
from tests.access.world import SECRET, Call, routes


def saved_dataset(w):
    w.workbook.save("node")
    return w.workbook.opened().outputs()["node"]


def keys(w):
    return [str(w.dataset), str(w.once(saved_dataset))]


def snapshot(w):
    return {"nodes": dict.fromkeys(keys(w))}


def graph(w):
    return snapshots.create_graph(w.owner, f"{SECRET} graph", w.project.pk, snapshots.GraphSnapshot(**snapshot(w))).pk


routes(
    {
        "POST /lineage/graph": lambda w: Call("stranger", body={"ids": keys(w)}),
        "POST /lineage/expand": lambda w: Call("stranger", body={"ids": keys(w), "reach": "ancestors"}),
        "GET /lineage/workbooks/{id}": lambda w: Call("viewer", {"id": w.workbook.id}),
        "POST /lineage/datasets/{id}/reasons": lambda w: Call("viewer", {"id": w.once(saved_dataset)}, {}),
        "POST /lineage/datasets/{id}/code": lambda w: Call("viewer", {"id": w.once(saved_dataset)}, {}),
        "POST /graphs": lambda w: Call(
            "editor", body={"name": "New", "folder_id": w.project.pk, "snapshot": snapshot(w)}
        ),
        "GET /graphs/{id}": lambda w: Call("viewer", {"id": w.once(graph)}),
        "PUT /graphs/{id}": lambda w: Call("editor", {"id": w.once(graph)}, {"snapshot": snapshot(w), "version": 1}),
    }
)
