"""These receivers react to a change of users or groups, whether a use case, the admin or a shell made it."""

from typing import Any

from django.contrib.auth.models import Group, User
from django.db import transaction
from django.db.models.signals import m2m_changed, post_delete, post_save, pre_delete
from django.dispatch import receiver

from accounts.users import first_admin
from catalog import resources, sharing


@receiver(m2m_changed, sender=User.groups.through)
def membership_changed(action: str, **signal: Any) -> None:
    if action in ("post_remove", "post_clear"):
        owners_may_have_left()


@receiver(post_save, sender=User)
def user_saved(instance: User, created: bool, update_fields: frozenset[str] | None, **signal: Any) -> None:
    if not created and update_fields != {"last_login"}:
        resources.name_home(instance, instance.username)
        if not instance.is_active:
            owners_may_have_left()


@receiver(pre_delete, sender=User)
def user_leaving(instance: User, **signal: Any) -> None:
    # The files stay for admins, under a name that no later user can have.
    resources.name_home(instance, f"{instance.username} (removed user {instance.pk})")


@receiver(post_delete, sender=User)
@receiver(post_delete, sender=Group)
def owners_may_have_left(**signal: Any) -> None:
    # The check waits for the commit, since one change may take an owner away and then add another.
    transaction.on_commit(_hand_projects_to_an_admin)


def _hand_projects_to_an_admin() -> None:
    if admin := first_admin():
        sharing.take_over_ownerless(admin)
