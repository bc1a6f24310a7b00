from ontology import defining, editing, reading
from ontology.actions import managing
from tests.access.world import SECRET, Call, routes

SHAPE = {"title": SECRET, "properties": [{"column": "id"}, {"column": SECRET, "editable": True}]}


def new_type(w, name="New"):
    return {"name": name, "folder_id": w.project.pk, "backing": w.dataset, "key": "id", **SHAPE}


def store(w):
    return defining.define_object_type(w.owner, defining.NewObjectType(**new_type(w, f"{SECRET} type")))


def of_type(w):
    return {"id": w.once(store).pk}


def new_link(w, name="New"):
    ends = dict.fromkeys(["from_type", "to_type"], w.once(store).pk)
    return {"name": name, "folder_id": w.project.pk, "foreign_key": "id", **ends}


def link(w):
    return {"id": defining.define_link_type(w.owner, defining.NewLinkType(**new_link(w, f"{SECRET} link"))).pk}


def draft(w, name="New"):
    rule = {"kind": "create", "type": w.once(store).pk, "values": {"id": {"source": "static", "value": "2"}}}
    return {"form": {"name": name, "rules": [rule]}}


def action(w):
    return {"id": managing.create_action(w.owner, w.once(store).pk, managing.ActionDraft(**draft(w, SECRET))).pk}


def submission(w):
    edit = editing.ObjectEdit(operation="delete", key="1", version=reading.get(w.once(store), "1").version)
    return {"id": editing.edit_objects(w.owner, w.once(store).pk, [edit]).pk}


routes(
    {
        "GET /ontology": lambda w: w.once(link) and Call("stranger"),
        "GET /ontology/{id}/history": lambda w: Call("viewer", of_type(w)),
        "GET /datasets/{id}/ontology": lambda w: Call("viewer", {"id": w.once(store).writeback_id}),
        "POST /object-types": lambda w: Call("editor", body=new_type(w)),
        "GET /object-types/{id}": lambda w: w.once(action) and Call("viewer", of_type(w)),
        "PUT /object-types/{id}": lambda w: Call("editor", of_type(w), SHAPE | {"version": 1}),
        "POST /object-types/{id}/search": lambda w: Call("viewer", of_type(w), {}),
        "GET /object-types/{id}/object": lambda w: Call("viewer", of_type(w), query={"key": "1"}),
        "POST /object-types/{id}/edits": lambda w: Call(
            "editor", of_type(w), {"edits": [{"operation": "create", "key": "2"}]}
        ),
        "POST /object-types/{id}/actions": lambda w: Call("editor", of_type(w), draft(w)),
        "PUT /actions/{id}": lambda w: Call("editor", w.once(action), draft(w) | {"version": 1}),
        "DELETE /actions/{id}": lambda w: Call("editor", w.once(action)),
        "POST /actions/{id}/submit": lambda w: Call("editor", w.once(action), {}),
        "POST /submissions/{id}/undo": lambda w: Call("owner", w.once(submission), personal=True),
        "POST /link-types": lambda w: Call("editor", body=new_link(w)),
        "GET /link-types/{id}": lambda w: Call("viewer", w.once(link)),
        "PUT /link-types/{id}": lambda w: Call("editor", w.once(link)),
        "GET /link-types/{id}/objects": lambda w: Call("viewer", w.once(link), query={"side": "to", "key": "1"}),
        "POST /link-types/{id}/edits": lambda w: Call("editor", w.once(link), {"link": [["1", "1"]]}),
    }
)
