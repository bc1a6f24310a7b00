from typing import Any

from django.contrib.auth.models import User

from common.report import Report
from operations.management.base import UserCommand
from operations.restoring import resume


class Command(UserCommand):
    help = "Lets a restored home fire its schedules, and send email and webhooks."

    def perform(self, user: User, options: dict[str, Any]) -> Report:
        resumed = resume(user)
        text = "Schedules, email and webhooks are resumed." if resumed else "Nothing was paused."
        return Report({"resumed": resumed}, text)
