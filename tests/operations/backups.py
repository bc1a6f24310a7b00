import json


def rows_in(backup, table):
    names, *rows = map(json.loads, (backup / "database" / f"{table}.jsonl").read_text().splitlines())
    return [dict(zip(names, row, strict=True)) for row in rows]
