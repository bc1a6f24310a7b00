"""Short ways to write and submit an action on a list of objects, the parameter `tasks`."""

from ontology.actions import managing, submitting
from ontology.actions.managing import ActionDraft
from ontology.actions.submitting import ActionArguments

SIGN = {"kind": "modify", "parameter": "tasks", "values": {"name": {"source": "user"}}}


def given(parameter, property=""):
    return {"source": "parameter", "parameter": parameter, "property": property}


def fixed(value):
    return {"source": "static", "value": value}


def action(tasks, rules, parameters=(), criteria=(), user=None, **grants):
    parameters = [{"name": "tasks", "type": "objects", "object_type": tasks.id}, *parameters]
    criteria = [{"condition": condition, "message": "Not now."} for condition in criteria]
    form = {"name": "Do", "parameters": parameters, "rules": rules, "criteria": criteria}
    return managing.create_action(user or tasks.office.owner, tasks.id, ActionDraft(form=form, **grants)).pk


def submit(user, action_id, *keys, objects=None, **values):
    objects = {"tasks": [{"key": key} for key in keys], **(objects or {})}
    return submitting.submit(user, action_id, ActionArguments(values=values, objects=objects))
