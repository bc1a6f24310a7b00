"""Changes to objects and links are folded to one edit for each object, and logged all or not at all."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from uuid import UUID

from django.contrib.auth.models import User

from common.errors import Conflict, Refused
from ontology import keys, reading, sources, writeback
from ontology.access import OpenLink
from ontology.models import Action, Edit, Store, Submission
from ontology.overlay import CREATED, DELETED, FOLLOWING, UNEDITED, State
from ontology.reading import FoundObject
from ontology.values import Values, are_one_key, key_parts, normalised, pair_key

MAX_EDITS = 10_000
MAX_KEY_LENGTH = 500


@dataclass
class Draft:
    """A draft holds one object as it was found, and as the changes so far leave it."""

    key: str
    found: FoundObject | None
    state: State
    # The values are None while the object does not exist.
    values: Values | None
    operation: str = ""
    written: Values = field(default_factory=dict)


class Changes:
    """Use this class inside one database transaction, on stores that the user was allowed to open."""

    def __init__(self, user: User) -> None:
        self._user = user
        self._stores: dict[UUID, Store] = {}
        self._drafts: dict[UUID, dict[str, Draft]] = defaultdict(dict)
        self._normalised = cache(self._normalise)

    def drafts(self, store: Store, texts: Iterable[str]) -> list[Draft]:
        """Reads these objects at once, and holds the store until the end."""
        store = self._locked(store)
        wanted, known = list(texts), self._drafts[store.pk]
        if any(key not in known for key in wanted):
            wanted = keys.spelled(store, wanted, known)
        if missing := {key for key in wanted if key not in known}:
            if len(known) + len(missing) > MAX_EDITS:
                raise Refused(f"At most {MAX_EDITS:,} objects or links of a type can be changed at once.")
            found, states = reading.look_up(store, missing)
            for key in sorted(missing):
                values = dict(found[key].values) if key in found else None
                known[key] = Draft(key, found.get(key), states.get(key, UNEDITED), values)
        return [known[key] for key in wanted]

    def require_seen(self, store: Store, seen: Sequence[tuple[str, str | None]]) -> None:
        """Takes keys with versions. The refusal holds every object that changed, so that one retry can succeed."""
        changed = {
            version: draft
            for (_, version), draft in zip(seen, self.drafts(store, (key for key, _ in seen)), strict=True)
            if version is not None and (draft.found is None or draft.found.version != version)
        }
        if not changed:
            return
        first, *others = changed.values()
        message = _change_of(store, first)
        if others:
            message += f" {len(others):,} more of the objects {'have' if len(others) > 1 else 'has'} changed too."
        now = {version: draft.found and draft.found.model_dump() for version, draft in changed.items()}
        raise Conflict(message, current=first.found and first.found.model_dump(), changed=now)

    def existing(self, store: Store, key: str) -> tuple[Draft, Values]:
        [draft] = self.drafts(store, [key])
        if draft.values is None:
            raise Conflict(_no_such(store, draft))
        return draft, draft.values

    def create(self, store: Store, key: str, values: Values) -> None:
        [draft] = self.drafts(store, [key])
        if draft.values is not None:
            raise Conflict(f"There is already a {store} with the key {draft.key}.")
        if not draft.key:
            raise Refused(f"A new {store} needs its {store.key[0]}.")
        self._start(store, draft, {store.key[0]: draft.key} | self._checked(store, values))

    def modify(self, store: Store, key: str, values: Values) -> None:
        draft, shown = self.existing(store, key)
        if values := self._checked(store, values):
            draft.state = State(draft.state.mode, draft.state.values | values)
            draft.values, draft.written = shown | values, draft.written | values
            draft.operation = draft.operation if draft.operation == "create" else "modify"

    def delete(self, store: Store, key: str) -> None:
        self._checked(store, {})
        _end(self.existing(store, key)[0])

    def reset(self, store: Store, key: str) -> None:
        """Drops the object's edits, so that it follows the source again. That also brings back a deleted one."""
        [draft] = self.drafts(store, [key])
        if (draft.state.mode, draft.state.values) != (FOLLOWING, {}):
            self.restore(store, {draft.key: UNEDITED}, "reset")

    def restore(self, store: Store, states: dict[str, State], operation: str) -> None:
        restored = reading.with_states(self._locked(store), states.keys(), states)
        for draft in self.drafts(store, states):
            before = draft.found.values if draft.found else {}
            draft.values = dict(restored[draft.key].values) if draft.key in restored else None
            draft.written = {name: text for name, text in (draft.values or {}).items() if text != before.get(name)}
            draft.state, draft.operation = states[draft.key], operation

    def set_links(self, link: OpenLink, pairs: Sequence[tuple[str, str]], *, linked: bool) -> None:
        """A pair that is already so is left alone."""
        firsts, seconds = (
            self.drafts(link.first, (a for a, _ in pairs)),
            self.drafts(link.second, (b for _, b in pairs)),
        )
        ends = [(first.key, second.key) for first, second in zip(firsts, seconds, strict=True)]
        for first, second in ends if linked else ():
            self.existing(link.first, first)
            self.existing(link.second, second)
        if link.pairs is None:
            column, field = link.type.foreign_key, reading.foreign_key_of(link)
            for first, second in ends:
                if are_one_key(self.existing(link.first, first)[1][column], second, field) != linked:
                    self.modify(link.first, first, {column: second if linked else None})
            return
        for draft in self.drafts(link.pairs, (pair_key(*end) for end in ends)):
            if linked and draft.values is None:
                parts = zip(link.pairs.key, key_parts(draft.key, 2), strict=True)
                self._start(link.pairs, draft, {name: self._normalised(link.pairs, name, key) for name, key in parts})
            elif not linked and draft.values is not None:
                _end(draft)

    def commit(self, action: Action | None = None, undoes: Submission | None = None) -> Submission | None:
        """Logs the changes as one submission and returns it, or returns None if nothing changed."""
        changed = {pk: [draft for draft in drafts.values() if draft.operation] for pk, drafts in self._drafts.items()}
        if not any(changed.values()):
            return None
        submission = Submission.objects.create(
            author=self._user,
            author_name=self._user.username,
            action=action,
            action_name=str(action or ""),
            undoes=undoes,
        )
        for pk, drafts in changed.items():
            if drafts:
                _append(self._stores[pk], submission, drafts)
        return submission

    def _locked(self, store: Store) -> Store:
        if store.pk not in self._stores:
            self._stores[store.pk] = Store.objects.get(pk=store.pk)
        return self._stores[store.pk]

    def _start(self, store: Store, draft: Draft, values: Values) -> None:
        draft.state, draft.operation, draft.written = State(CREATED, values), "create", values
        draft.values = dict.fromkeys(store.columns) | values

    def _checked(self, store: Store, values: Values) -> Values:
        store = self._locked(store)
        if not store.editable:
            raise Refused(f"{store} has no editable property, so its objects can't be changed.")
        for name in values.keys() - store.editable:
            raise Refused(f"{name} is not an editable property of {store}.")
        return {name: self._normalised(store, name, text) for name, text in values.items()}

    def _normalise(self, store: Store, name: str, text: str | None) -> str | None:
        return normalised([text], sources.field_of(self._locked(store), name))[0]


def _no_such(store: Store, draft: Draft) -> str:
    return f"There is no {store} with the key {draft.key}. It may have been deleted."


def _change_of(store: Store, draft: Draft) -> str:
    if draft.found is None:
        return _no_such(store, draft)
    now = ", ".join(f"{name}: {draft.found.values.get(name) or 'empty'}"[:80] for name in store.editable[:8])
    return f"{draft.found.title} has changed since you saw it." + f" It now has {now}." * bool(now)


def _end(draft: Draft) -> None:
    draft.state, draft.operation, draft.written, draft.values = State(DELETED, {}), "delete", {}, None


def _append(store: Store, submission: Submission, drafts: list[Draft]) -> None:
    if any(len(draft.key) > MAX_KEY_LENGTH for draft in drafts):
        raise Refused(f"An object whose key has more than {MAX_KEY_LENGTH} characters can't be edited.")
    Edit.objects.bulk_create(
        Edit(
            store=store,
            position=position,
            submission=submission,
            key=draft.key,
            operation=draft.operation,
            after=draft.written,
            before={name: draft.found.values.get(name) for name in draft.written} if draft.found else {},
            mode=draft.state.mode,
            state=draft.state.values,
        )
        for position, draft in enumerate(drafts, store.position + 1)
    )
    store.position += len(drafts)
    store.save(update_fields=["position"])
    writeback.publish(store)
