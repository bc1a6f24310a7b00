from health import checks, evaluation, groups
from health.rules import CheckDefinition
from notifications import notify
from tests.access.world import SECRET, Call, routes

DEFINITION = {"rule": {"kind": "allowed_values", "column": SECRET, "values": ["other"]}}


def check(w):
    [made] = checks.add_checks(w.owner, [w.dataset], CheckDefinition(**DEFINITION), group_id=w.once(group))
    evaluation.evaluate_content()
    return made.pk


def group(w):
    return groups.create_group(w.owner, f"{SECRET} group", w.project.pk).pk


def on(thing, least, body=None):
    return lambda w: Call(least, {"id": w.once(thing)}, body)


def dataset(w):
    return w.dataset


def told(w):
    notify(w.users.values(), title=SECRET, about=[w.dataset])


routes(
    {
        "GET /health/checks": lambda w: w.once(check) and Call("stranger"),
        "POST /health/checks": lambda w: Call("editor", body={"datasets": [w.dataset], "definitions": [DEFINITION]}),
        "PUT /health/checks/{id}": on(check, "editor", {"definition": DEFINITION, "version": 1}),
        "DELETE /health/checks/{id}": on(check, "editor"),
        "POST /health/checks/{id}/pause": on(check, "editor", {"paused": True}),
        "POST /health/checks/{id}/evaluate": on(check, "editor"),
        "GET /health/checks/{id}/results": on(check, "viewer"),
        "GET /datasets/{id}/suggested-checks": on(dataset, "viewer"),
        "GET /resources/{id}/health": lambda w: Call("viewer", {"id": w.workbook.id}),
        "GET /health/groups": lambda w: w.once(check) and Call("stranger"),
        "POST /health/groups": lambda w: Call("editor", body={"name": "Group", "folder_id": w.project.pk}),
        "GET /health/groups/{id}": on(group, "viewer"),
        "PUT /health/groups/{id}": on(group, "editor", {"digest_cron": "0 8 * * *"}),
        "POST /health/groups/{id}/checks": lambda w: Call("editor", {"id": w.once(group)}, {"remove": [w.once(check)]}),
        "POST /health/groups/{id}/snooze": on(group, "editor", {"hours": 1}),
        "GET /health/watches/{id}": on(dataset, "viewer"),
        "PUT /health/watches/{id}": on(group, "viewer", {"alerts": "all"}),
        "GET /inbox": lambda w: w.once(told) or Call("stranger"),
        "POST /inbox/read": lambda w: Call("stranger", body={"last": 1}),
        "GET /me/email": lambda w: Call("stranger"),
        "PUT /me/email": lambda w: Call("stranger", body={"address": "a@example.com", "wanted": True}),
    }
)
