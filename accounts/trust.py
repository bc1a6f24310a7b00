"""Only trusted users may run code where no sandbox can confine it."""

from django.contrib.auth.models import User


def is_trusted(user: User) -> bool:
    """Trusts active superusers, and users who hold the permission themselves or through a group."""
    return user.has_perm("accounts.run_unsandboxed")
