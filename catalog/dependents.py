"""Dependents are what relies on files, or on one branch of them. Each package above has a finder for its own."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from pydantic import BaseModel

from catalog import datasets, permissions
from catalog.models import Ancestry, Dataset, Resource
from catalog.permissions import Role
from common.errors import Forbidden, NotFound

MAX_LISTED = 100
MAX_NAMED = 3


@dataclass(frozen=True)
class Subject:
    """The subject is about to be removed or moved: these files with all that is in them, or one branch of them."""

    user: User
    ids: Collection[UUID]
    branch: str | None

    @property
    def files(self) -> QuerySet[Ancestry, UUID]:
        return Ancestry.objects.filter(ancestor__in=self.ids).values_list("descendant", flat=True)

    @property
    def datasets(self) -> QuerySet[Dataset, UUID]:
        """Returns the datasets among the files, and those that the files produce, which would no longer be built."""
        return Dataset.objects.filter(Q(pk__in=self.files) | Q(producer__in=self.files)).values_list("pk", flat=True)

    def is_read_on(self, branches: Iterable[str]) -> bool:
        return self.branch is None or self.branch in branches


@dataclass(frozen=True)
class Thing:
    """A thing is a dependent that is not a file, so only its finder knows who may view it."""

    kind: str
    id: UUID | int
    name: str
    url: str
    viewable: bool


@dataclass(frozen=True)
class Use:
    """A use reads as a sentence: `by` imports `of` on `branch`. An id is a file's."""

    by: UUID | Thing
    verb: str
    of: UUID
    branch: str = ""


class Dependent(BaseModel):
    kind: str
    name: str
    url: str
    # This describes the use, as in "Imports sales on master."
    how: str


class Dependents(BaseModel):
    listed: list[Dependent]
    # The user could view this many more dependents than are listed.
    unlisted: int
    # The user can't view this many dependents.
    hidden: int

    def lines(self) -> list[str]:
        """Returns the dependents as a command prints them."""
        return [
            *(f"  {each.name}: {each.how}" for each in self.listed),
            *[f"  Further dependents: {self.unlisted:,}"] * bool(self.unlisted),
            *[f"  Dependents that you can't view: {self.hidden:,}"] * bool(self.hidden),
        ]


Finder = Callable[[Subject], Iterable[Use]]
_finders: list[Finder] = []


def register(*finders: Finder) -> None:
    """A finder makes the same number of queries however many files there are."""
    _finders.extend(finders)


def before_changing(user: User, ids: Collection[UUID], branch: str | None = None) -> Dependents:
    """Finds dependents for an editor of the files, or of what produces them. The files may be in the trash."""
    roles = permissions.roles_on(user, ids)
    if set(ids) - roles.keys():
        raise NotFound("There is no such file, or you can't view it.")
    viewed = [pk for pk, role in roles.items() if role is Role.VIEWER]
    produced = Dataset.objects.filter(pk__in=viewed, producer__in=permissions.allowed(user, Role.EDITOR))
    if produced.count() < len(viewed):
        raise Forbidden("This needs the editor role on each file.")
    return find(user, ids, branch)


def find(user: User, ids: Collection[UUID], branch: str | None = None) -> Dependents:
    """Finds dependents without checking rights on `ids`. Files among `ids` or in the trash are left out."""
    subject = Subject(user, ids, branch)
    uses: dict[UUID | Thing, list[Use]] = defaultdict(list)
    for finder in _finders:
        for use in finder(subject):
            uses[use.by].append(use)
    things = _files_as_things(subject, [by for by in uses if isinstance(by, UUID)])
    found = [(thing, its) for by, its in uses.items() if (thing := things.get(by) if isinstance(by, UUID) else by)]
    viewable = sorted((pair for pair in found if pair[0].viewable), key=lambda pair: (pair[0].kind, pair[0].name))
    listed = viewable[:MAX_LISTED]
    used = permissions.allowed(user, with_trash=True).filter(pk__in={use.of for _, its in listed for use in its})
    names = dict(used.values_list("pk", "name"))
    return Dependents(
        listed=[Dependent(kind=by.kind, name=by.name, url=by.url, how=_how(its, names)) for by, its in listed],
        unlisted=len(viewable) - len(listed),
        hidden=len(found) - len(viewable),
    )


def _files_as_things(subject: Subject, ids: list[UUID]) -> dict[UUID, Thing]:
    files = Resource.objects.filter(pk__in=ids).exclude(Ancestry.is_in_trash())
    along = set(subject.files)
    viewable = permissions.allowed_among(subject.user, ids)
    exports = datasets.exports_among(ids)
    return {
        pk: Thing(
            "export" if pk in exports else kind, pk, name, f"/{kind.replace('_', '-')}s/{pk}", str(pk) in viewable
        )
        for pk, kind, name in files.values_list("pk", "kind", "name")
        if pk not in along
    }


def _how(uses: list[Use], names: dict[UUID, str]) -> str:
    sentences = []
    for verb in dict.fromkeys(use.verb for use in uses):
        alike = [use for use in uses if use.verb == verb]
        what = _listing({names.get(use.of, "a file that you can't view") for use in alike})
        where = _listing({use.branch for use in alike if use.branch})
        sentences.append(f"{verb} {what} on {where}." if where else f"{verb} {what}.")
    return " ".join(sentences)


def _listing(names: set[str]) -> str:
    words = sorted(names)
    if len(words) > MAX_NAMED:
        words[MAX_NAMED:] = [f"{len(words) - MAX_NAMED:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
