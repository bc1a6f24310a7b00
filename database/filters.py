"""A query can take only so many parameters, so a filter on a long list needs care."""

from collections.abc import Collection

from django.db.models import Q

MAX_QUERY_PARAMETERS = 20_000


def among(field: str, values: Collection[object]) -> Q:
    """Narrows a query to these values, unless they are too many for one. The caller must not mind other rows."""
    return Q(**{f"{field}__in": values}) if len(values) <= MAX_QUERY_PARAMETERS else Q()
