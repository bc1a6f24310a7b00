from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from catalog import resources, sharing
from catalog.commands import Report, UserCommand
from catalog.permissions import Role


class Command(UserCommand):
    help = "Gives a user or group a role on a project, folder or file, or takes it away."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", metavar="PATH")
        parser.add_argument("grantee", metavar="USER")
        parser.add_argument("role", choices=[*map(str, Role), "none"])
        parser.add_argument("--group", action="store_true", help="USER names a group")

    def perform(self, user: User, options: dict[str, Any]) -> Report:
        path, name, role = options["path"], options["grantee"], options["role"]
        resource = resources.resolve(user, path)
        inherited = [
            right.role
            for right in sharing.rights_on(user, resource.pk)
            if right.inherited and (right.name, right.is_group) == (name, options["group"])
        ]
        sharing.share(user, resource.pk, name, None if role == "none" else Role(role), is_group=options["group"])
        text = f"Set the role of {name} on {path} to {role}."
        if inherited:
            text += f" They still inherit {' and '.join(inherited)} from above."
        return Report({"path": path, "user": name, "role": role, "inherited": inherited}, text)
