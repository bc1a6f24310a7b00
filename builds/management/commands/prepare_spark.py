import asyncio
from typing import Any

from django.core.management import BaseCommand, CommandError

from builds.modules.archiving import NotArchived, make_archive


class Command(BaseCommand):
    help = "Makes the archive that lets Spark start sooner, as an idle server does by itself."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            asyncio.run(make_archive())
        except NotArchived as error:
            raise CommandError(f"Spark's classes could not be archived. {error}") from error
