"""PostgreSQL's text can't hold NUL, which users' code and data can. It is stored behind an escape, and restored."""

from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap, Dumper, Loader

# Unicode reserves this character for a program's internal use.
ESCAPE = "\ufdd0"


class EscapingDumper(Dumper):
    def dump(self, obj: str) -> bytes:
        return obj.replace(ESCAPE, ESCAPE + "1").replace("\0", ESCAPE + "0").encode()


class RestoringLoader(Loader):
    def load(self, data: Buffer) -> str:
        return str(data, "utf-8").replace(ESCAPE + "0", "\0").replace(ESCAPE + "1", ESCAPE)


def with_any_text(template: AdaptersMap) -> AdaptersMap:
    adapters = AdaptersMap(template)
    adapters.register_dumper(str, EscapingDumper)
    adapters.register_loader("text", RestoringLoader)
    return adapters
