"""The people involved in a merge request are notified of what happens to it."""

from django.contrib.auth.models import User

from catalog import permissions
from catalog.permissions import Role
from notifications.inbox import notify
from workbook.models import Merge

VERBS = {"requested": "asks to merge", "commented": "commented on", "voided": "needs a new approval of"}


def tell(merge: Merge, actor: User, action: str, text: str) -> None:
    """The workbook's owners hear of a new request. After that, only those who took part hear more."""
    if not merge.events.filter(action="requested").exists():
        return
    if action == "requested":
        users = permissions.holders(Role.OWNER, merge.workbook_id)
    else:
        users = User.objects.filter(pk__in=merge.events.values("author"))
    notify(
        users.exclude(pk=actor.pk),
        title=f"{actor.username} {VERBS.get(action, action)} “{merge.title}” in {merge.workbook.resource.name}",
        body=text,
        url=f"/merges/{merge.pk}",
        about=[merge.workbook_id],
    )
