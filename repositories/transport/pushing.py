"""A push is checked whole in memory first, so a refused one leaves nothing behind."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from dulwich.errors import GitProtocolError
from dulwich.objects import ObjectID
from dulwich.protocol import ZERO_SHA, Protocol, pkt_line
from dulwich.refs import Ref

from catalog import resources
from catalog.permissions import Role
from common.errors import Conflict, Refused
from repositories import ancestry, branching, hosting
from repositories.git import HEADS, OBJECT_ID, Git, branch_ref, check_free, check_room, short_name
from repositories.transport.inspection import Inspection
from repositories.transport.packs import read_pack

TAGS = b"refs/tags/"

_CAPABILITIES = b"report-status delete-refs ofs-delta"
_COMMAND = re.compile(rf"({OBJECT_ID}) ({OBJECT_ID}) ([^\0\n]{{1,1000}})".encode())


class _Update(NamedTuple):
    ref: Ref
    old: ObjectID | None
    new: ObjectID | None


def advertise(user: User, repository_id: UUID) -> bytes:
    with Git(hosting.folder_of(hosting.require(user, Role.EDITOR, repository_id).pk)) as git:
        lines = [b"%s %s" % (tip, ref) for ref, tip in sorted(git.repo.get_refs().items()) if ref != b"HEAD"]
    first, *rest = lines or [ZERO_SHA + b" capabilities^{}"]
    return _packets([first + b"\0" + _CAPABILITIES, *rest])


def push(user: User, repository_id: UUID, request: bytes) -> bytes:
    """Applies a push and returns the report for git, which prints a refusal's reason beside each name."""
    repository = hosting.require(user, Role.EDITOR, repository_id)
    stream = BytesIO(request)
    updates = list(_read_updates(stream))
    # Git asks with an empty request whether a large one would be let in.
    if not updates:
        return b""
    try:
        if len(request) > (limit := settings.DATA_UPLOAD_MAX_MEMORY_SIZE):
            raise Refused(f"A push can hold at most {limit // 2**20} MB. Push the history in parts.")
        with hosting.changing(repository) as git:
            _apply(git, updates, stream.read())
    except Refused as refusal:
        reason = " ".join(str(refusal).split())[:500].encode(errors="replace")
        return _packets([b"unpack ok", *(b"ng %s %s" % (update.ref, reason) for update in updates)])
    for ref, old, new in updates:
        resources.audit(
            user, "push", repository, (b"%s from %s to %s" % (ref, old or b"nothing", new or b"nothing")).decode()
        )
    return _packets([b"unpack ok", *(b"ok " + update.ref for update in updates)])


def _read_updates(stream: BytesIO) -> Iterator[_Update]:
    try:
        for line in Protocol(stream.read, BytesIO().write).read_pkt_seq():
            if command := _COMMAND.match(line):
                old, new = (None if name == ZERO_SHA else ObjectID(name) for name in command.group(1, 2))
                yield _Update(Ref(command[3]), old, new)
            elif not line.startswith(b"shallow "):
                raise ValueError
    except (GitProtocolError, ValueError):
        raise Refused("This is not a request that git push makes.") from None


def _apply(git: Git, updates: list[_Update], pack: bytes) -> None:
    _check_names(git, updates)
    inspection = Inspection(read_pack(pack, git.store) if pack else {}, git.store)
    for update in updates:
        _check_update(git, inspection, update)
    git.keep(inspection.needed.values())
    # If the first push brings several branches, master or main becomes the default.
    for ref, old, new in sorted(updates, key=lambda update: short_name(update.ref) not in ("master", "main")):
        git.adopt_first_branch(ref)
        git.move(ref, old, new)


def _check_names(git: Git, updates: list[_Update]) -> None:
    refs = git.repo.refs.allkeys()
    named = {update.ref for update in updates}
    if len(named) < len(updates):
        raise Refused("A push can change each name only once.")
    if named - refs:
        check_room(refs | named)
    for ref, old, _ in updates:
        if not ref.startswith((HEADS, TAGS)):
            raise Refused("Only branches and tags can be pushed.")
        # Tags are named by the same rules as branches.
        branch_ref(short_name(ref))
        if git.find(ref) != old:
            raise Conflict(f"{short_name(ref)} has just changed. Fetch, then push again.")
        if old is None:
            check_free(ref, refs)
            refs.add(ref)


def _check_update(git: Git, inspection: Inspection, update: _Update) -> None:
    ref, old, new = update
    if ref.startswith(TAGS):
        if old or not new:
            raise Refused("A tag can't be moved or deleted.")
        inspection.check_tag(new)
    elif new is None:
        branching.check_deletable(git, short_name(ref))
    else:
        inspection.check_history(new)
        if old and old not in ancestry.history(inspection.parents, new):
            raise Refused(f"This would rewrite the history of {short_name(ref)}. Merge, revert, or use a new branch.")


def _packets(lines: list[bytes]) -> bytes:
    return b"".join(pkt_line(line + b"\n") for line in lines) + pkt_line(None)
