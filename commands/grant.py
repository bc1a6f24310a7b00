"""Gives a user or group a role on a project, folder or file, or takes it away."""

from argparse import ArgumentParser, Namespace

from commands.client.api import Api
from common.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH")
    parser.add_argument("grantee", metavar="USER")
    parser.add_argument("role", choices=["viewer", "editor", "owner", "none"])
    parser.add_argument("--group", action="store_true", help="USER names a group")


def perform(api: Api, options: Namespace) -> Report:
    path, name, role = options.path, options.grantee, options.role
    rights = f"/resources/{api.find(path)['id']}/rights"
    inherited = [
        right["role"]
        for right in api.get(rights)
        if right["inherited"] and (right["name"], right["is_group"]) == (name, options.group)
    ]
    api.call("PUT", rights, {"name": name, "is_group": options.group, "role": None if role == "none" else role})
    text = f"Set the role of {name} on {path} to {role}."
    if inherited:
        text += f" They still inherit {' and '.join(inherited)} from above."
    return Report({"path": path, "user": name, "role": role, "inherited": inherited}, text)
