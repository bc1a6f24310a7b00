from accounts import tokens
from catalog import resources, trash, upload_sessions
from tests.access.world import SECRET, Call, routes

CSV = b"a\n1\n"


def token(w):
    tokens.create_token(w.owner, SECRET)
    return w.owner.api_tokens.get().pk


def trashed(w):
    folder = resources.create(w.owner, "folder", f"old {SECRET}", w.project.pk)
    trash.trash(w.owner, [folder.pk])
    return folder.pk


def upload(w, user):
    upload_id = upload_sessions.start_upload(user, "a.csv", len(CSV))
    upload_sessions.add_chunk(user, upload_id, 0, CSV)
    return {"upload_id": upload_id}


def table_routes(prefix, table_id):
    return {
        f"GET {prefix}": lambda w: Call("viewer", {"id": table_id(w)}),
        f"POST {prefix}/page": lambda w: Call("viewer", {"id": table_id(w)}, {}),
        f"POST {prefix}/stats": lambda w: Call("viewer", {"id": table_id(w)}, {"column": 0}),
        f"POST {prefix}/chart": lambda w: Call("viewer", {"id": table_id(w)}, {"x": "id"}),
    }


def on_folder(least, body=None):
    return lambda w: Call(least, {"resource_id": w.folder.pk}, body)


def on_transaction(w):
    return Call("viewer", {"id": w.transaction.pk, "index": 0})


routes(table_routes("/transactions/{id}/table", lambda w: w.transaction.pk))
routes(table_routes("/jobs/{id}/table", lambda w: w.job.pk))
routes(
    {
        "GET /me": lambda w: Call("stranger"),
        "GET /tokens": lambda w: w.once(token) and Call("stranger"),
        "POST /tokens": lambda w: Call("stranger", body={"name": "script"}),
        "DELETE /tokens/{token_id}": lambda w: Call("owner", {"token_id": w.once(token)}, personal=True),
        "GET /grantees": lambda w: Call("stranger", query={"search": "e"}),
        "GET /resources": lambda w: w.workbook and Call("stranger", query={"search": SECRET[:5]}),
        "POST /projects": lambda w: Call("stranger", body={"name": "Mine"}),
        "POST /folders": lambda w: Call("editor", body={"name": "new", "folder_id": w.project.pk}),
        "POST /resources/move": lambda w: Call("editor", body={"ids": [w.dataset], "folder_id": w.folder.pk}),
        "POST /resources/trash": lambda w: Call("owner", body={"ids": [w.folder.pk]}),
        "POST /resources/restore": lambda w: Call("owner", body={"ids": [w.once(trashed)]}, personal=True),
        "POST /resources/delete": lambda w: Call("owner", body={"ids": [w.once(trashed)]}, personal=True),
        "GET /resources/{resource_id}": on_folder("viewer"),
        "PATCH /resources/{resource_id}": on_folder("editor", {"name": "renamed"}),
        "POST /resources/{resource_id}/visit": on_folder("viewer"),
        "GET /resources/{resource_id}/rights": on_folder("viewer"),
        "PUT /resources/{resource_id}/rights": on_folder("owner", {"name": "stranger", "role": "owner"}),
        "POST /uploads": lambda w: Call("stranger", body={"name": "a.csv", "size": 4}),
        "PUT /uploads/{upload_id}/content": lambda w: Call(
            "owner", upload(w, w.owner), CSV, {"offset": 0}, personal=True
        ),
        "POST /uploads/{upload_id}/preview": lambda w: Call("editor", upload(w, w.caller), {"dataset_id": w.dataset}),
        "POST /uploads/{upload_id}/commit": lambda w: Call("editor", upload(w, w.caller), {"dataset_id": w.dataset}),
        "DELETE /uploads/{upload_id}": lambda w: Call("owner", upload(w, w.owner), personal=True),
        "GET /datasets/{id}": lambda w: Call("viewer", {"id": w.dataset}),
        "GET /datasets/{id}/history": lambda w: Call("viewer", {"id": w.dataset}),
        "POST /datasets/{id}/rollback": lambda w: Call(
            "editor", {"id": w.dataset}, {"transaction_id": w.transaction.pk}
        ),
        "GET /transactions/{id}/files": on_transaction,
        "GET /transactions/{id}/versions": on_transaction,
        "GET /transactions/{id}/files/{index}": on_transaction,
        "GET /transactions/{id}/download": on_transaction,
    }
)
