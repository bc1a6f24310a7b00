"""A node's write mode is checked here, whether it comes from an edit, a paste, a template or an import."""

from typing import Annotated

from pydantic import AfterValidator

from runtime.protocol import Write

MAX_KEY_COLUMNS = 32
MAX_COLUMN_NAME_LENGTH = 255


def checked(write: Write) -> Write:
    if write.mode == "merge" and not write.key:
        raise ValueError("A merge needs a key of at least one column.")
    if write.mode != "merge" and write.key:
        raise ValueError("Only a merge has a key.")
    if len(write.key) > MAX_KEY_COLUMNS:
        raise ValueError(f"A key can have at most {MAX_KEY_COLUMNS} columns.")
    # A key's columns are found as Spark finds them, in any letter case.
    folded = [name.lower() for name in write.key]
    for name in write.key:
        if not 0 < len(name) <= MAX_COLUMN_NAME_LENGTH:
            raise ValueError(f"The name of a key column has 1 to {MAX_COLUMN_NAME_LENGTH} characters.")
        if folded.count(name.lower()) > 1:
            raise ValueError(f"The key has the column {name} twice.")
    return write


WriteMode = Annotated[Write, AfterValidator(checked)]


def in_words(write: Write) -> str:
    return f"merge by {', '.join(write.key)}" if write.mode == "merge" else write.mode
