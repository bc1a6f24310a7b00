import sqlite3
from contextlib import closing

from django.contrib.auth.models import Permission

from connections import defining, managing
from connections.definitions import ExportDefinition, SyncDefinition
from tests.access.world import SECRET, Call, routes

# Nothing here logs in with it.
REMOTE = {"url": f"postgresql://{SECRET}@127.0.0.1/{SECRET}", "secret": SECRET}


def makers(w):
    """With the permission, only the role is left to decide."""
    for user in w.users.values():
        user.user_permissions.add(Permission.objects.get(codename="make_connections"))
    return True


def remote(w):
    return managing.create(w.users["admin"], w.project.pk, f"{SECRET} remote", managing.ConnectionDraft(**REMOTE)).pk


def local(w):
    with closing(sqlite3.connect(file := w.disk / "shop.sqlite3")) as database:
        database.execute(f"CREATE TABLE {SECRET} (id INTEGER)")
    draft = managing.ConnectionDraft(url=f"sqlite://{file}")
    return managing.create(w.users["admin"], w.project.pk, f"{SECRET} connection", draft).pk


def placed(w, name="New"):
    return {"folder_id": w.project.pk, "name": name}


def sync(w):
    placement = defining.Placement(**placed(w, f"{SECRET} sync"))
    return {"id": defining.define_sync(w.owner, placement, w.once(local), SyncDefinition(table=SECRET)).pk}


def export(w):
    placement, definition = defining.Placement(**placed(w, f"{SECRET} export")), ExportDefinition(table="sent")
    return {"id": defining.define_export(w.owner, placement, w.once(local), w.dataset, definition, False).pk}


def transfer(w):
    return placed(w) | {"connection": w.once(local), "definition": {"table": SECRET}}


def of_local(w):
    return {"id": w.once(local)}


routes(
    {
        "GET /connections": lambda w: w.once(local) and Call("stranger"),
        "POST /connections": lambda w: w.once(makers) and Call("editor", body=REMOTE | placed(w)),
        "POST /paths/connections": lambda w: (
            w.once(makers) and Call("editor", body=REMOTE | {"path": f"/{SECRET}/New"})
        ),
        "POST /connection-tests": lambda w: Call("editor", body=of_local(w)),
        "GET /connections/{id}": lambda w: w.once(sync) and w.once(export) and Call("viewer", of_local(w)),
        "PUT /connections/{id}": lambda w: (
            w.once(makers) and Call("editor", {"id": w.once(remote)}, REMOTE | {"version": 1})
        ),
        "POST /connections/{id}/browse": lambda w: Call("editor", of_local(w), {}),
        "POST /connections/{id}/preview": lambda w: Call("editor", of_local(w), {"table": SECRET}),
        "POST /connections/{id}/destination": lambda w: Call("editor", of_local(w), {"definition": {"table": "sent"}}),
        "POST /syncs": lambda w: Call("editor", body=transfer(w)),
        "DELETE /syncs/{id}": lambda w: Call("editor", w.once(sync)),
        "POST /exports": lambda w: Call("editor", body=transfer(w) | {"sent": w.dataset}),
        "GET /datasets/{id}/transfer": lambda w: Call("viewer", w.once(export)),
    }
)
