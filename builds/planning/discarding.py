"""Before a job discards the rows that its dataset has gathered, plans, runs and merges say so from here."""

from collections.abc import Iterable, Sequence
from uuid import UUID

from builds.planning.increments import NOTHING_NEW, OTHER_LOGIC, Increment
from builds.planning.staleness import Result
from builds.specs import Value, digest
from common.errors import Conflict


class Discard(Value):
    name: str
    why: str
    # Without an edge that gives new rows, earlier batches came from inputs that may be gone.
    takes_new_rows: bool
    # The mark changes with the logic, and with what would be discarded.
    mark: str


def involves_history(result: Result) -> bool:
    """A dataset still holds its history after its node has gone back to replacing."""
    return result.logic.keeps_history or bool(result.made and result.made.logic.keeps_history)


def why_rebuilt(result: Result, increment: Increment) -> str:
    """Says why the next job puts other rows in place of a dataset's present ones, or else is empty."""
    if increment.why_in_full == OTHER_LOGIC:
        return " ".join(cause.message for cause in result.changes if cause.kind == "logic") or OTHER_LOGIC
    return increment.why_in_full if increment.drops_rows and increment.why_in_full != NOTHING_NEW else ""


class Foresight:
    """A foresight is shown jobs parents first, since a rebuild carries down to the nodes that take its new rows."""

    def __init__(self, branch: str) -> None:
        self._branch = branch
        self._rebuilt: set[UUID] = set()

    def discard(self, name: str, datasets: Iterable[UUID], result: Result, increment: Increment) -> Discard | None:
        why, takes_new_rows = why_rebuilt(result, increment), any(ref.new_rows for ref in result.inputs)
        if not why and result.made and (takes_new_rows or not result.logic.keeps_history):
            above = (ref.name for ref in result.inputs if ref.dataset in self._rebuilt and ref.follows(self._branch))
            why = next((f"Its input {parent} is rebuilt first, and may come out differently." for parent in above), "")
        if why:
            self._rebuilt.update(datasets)
        if not (why and involves_history(result)):
            return None
        mark = digest(result.logic.fingerprint, result.made and result.made.model_dump(mode="json"))
        return Discard(name=name, why=why, takes_new_rows=takes_new_rows, mark=mark)


def require_agreement(discards: Sequence[Discard], agreed: str | None) -> None:
    """`agreed` names the discards that the user was shown, and is empty at first. A script sends None, and goes on."""
    present = digest([(each.name, each.mark) for each in discards])
    if discards and agreed not in (None, present):
        names = ", ".join(each.name for each in discards[:5]) + ", …" * (len(discards) > 5)
        listed = [each.model_dump(exclude={"mark"}) for each in discards]
        raise Conflict(
            f"That would rebuild {names} from all rows. Nothing was started.", discards=listed, agree=present
        )
