"""A ledger is the bookmark of a sync of files. It lists the files in the order of their rows in the dataset."""

import hashlib
import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa
from django.db import transaction
from pydantic import BaseModel

from builds.jobs.executors import Work
from catalog.datasets import Staged
from catalog.models import Transaction
from connections import bookmarks
from connections.models import Bookmark, LedgerPage

FILES_ON_PAGE = 200


@dataclass(frozen=True)
class Layout:
    """A layout says what a file's columns are, and how they were read. Most files of a sync share one."""

    # This is the Arrow schema, in base64. A column's metadata has its `convention`, and any note for `spark`.
    columns: str = ""
    # The file proves these conventions, such as dmy.
    shows: tuple[str, ...] = ()
    # It can be read in two ways. The reader chose these conventions by itself, or took these from other files.
    guesses: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()

    @staticmethod
    def packed(schema: pa.Schema) -> str:
        return b64encode(schema.serialize()).decode()

    @cached_property
    def fields(self) -> dict[str, pa.Field]:
        """Letter case does not tell columns apart, so the keys have none."""
        schema = pa.ipc.read_schema(pa.py_buffer(b64decode(self.columns))) if self.columns else ()
        return {each.name.casefold(): each for each in schema}


class Entry(NamedTuple):
    # The mark and the digest are empty if the file has to be read again when it is next seen.
    mark: str
    digest: str
    rows: int
    layout: Layout


@dataclass
class Ledger:
    entries: dict[str, Entry] = field(default_factory=dict)
    # This is a digest of the answers that the files were read with.
    answers: str = ""


class _Place(BaseModel):
    pages: list[str]
    answers: str


def find(work: Work, version: Transaction) -> Ledger | None:
    if (place := bookmarks.find(work, version, _Place)) is None:
        return None
    pages = dict(
        LedgerPage.objects.filter(dataset=work.dataset, digest__in=place.pages).values_list("digest", "content")
    )
    entries, known = dict[str, Entry](), dict[Layout, Layout]()
    for digest in place.pages:
        described, files = json.loads(zlib.decompress(b64decode(pages[digest])))
        read = (Layout(columns, *map(tuple, conventions)) for columns, *conventions in described)
        layouts = [known.setdefault(layout, layout) for layout in read]
        entries |= {name: Entry(mark, content, rows, layouts[at]) for name, mark, content, rows, at in files}
    return Ledger(entries, place.answers)


def save(work: Work, staged: Staged, ledger: Ledger) -> None:
    """Versions share the pages that they agree on, so a new file costs one page however many came before it."""
    files = list(ledger.entries.items())
    texts = (_page(dict(files[start : start + FILES_ON_PAGE])) for start in range(0, len(files), FILES_ON_PAGE))
    pages = {hashlib.sha256(text).hexdigest()[:32]: text for text in texts}
    own = LedgerPage.objects.filter(dataset=work.dataset)
    with transaction.atomic():
        bookmarks.save(work, staged, _Place(pages=list(pages), answers=ledger.answers))
        stored = set(own.filter(digest__in=pages).values_list("digest", flat=True))
        LedgerPage.objects.bulk_create(
            LedgerPage(dataset_id=work.dataset, digest=digest, content=b64encode(zlib.compress(pages[digest])).decode())
            for digest in pages.keys() - stored
        )
        saved = Bookmark.objects.get(
            dataset=work.dataset, content_hash=staged.content_hash, fingerprint=work.fingerprint
        )
        saved.pages.set(own.filter(digest__in=pages).values_list("pk", flat=True))
        own.filter(bookmarks=None).delete()


def _page(entries: Mapping[str, Entry]) -> bytes:
    numbers = {layout: at for at, layout in enumerate(dict.fromkeys(entry.layout for entry in entries.values()))}
    layouts = [(each.columns, each.shows, each.guesses, each.follows) for each in numbers]
    files = [(name, each.mark, each.digest, each.rows, numbers[each.layout]) for name, each in entries.items()]
    return json.dumps([layouts, files]).encode()
