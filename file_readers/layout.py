"""The table in a text file or a sheet is found below its titles and above its footers."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise, takewhile
from pathlib import Path

from common.errors import Refused
from file_readers.cells import Cells, Column, batched, write_rows
from file_readers.conversions import MISSING
from file_readers.names import unique_names
from file_readers.options import Empty, Question, ReadOptions, check_width, quoted

TextRow = tuple[int, list[str]]

SAMPLE_ROWS = 100
SAMPLE_CHARACTERS = 2**22
MAX_FOOTER_ROWS = 20
MAX_TITLE_ROWS = 3
FIGURE = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*")
YEAR_OR_DATE = re.compile(r"(19|20)\d\d([-/]\d\d){0,2}")
MOMENT = re.compile(r"\d[-/:]|\.\d\d?\.")
TOTAL = re.compile(r"((grand |sub)?totals?( \w+)?|sum(me)?|gesamt\w*):?", re.IGNORECASE)


def read_table(
    rows: Iterator[TextRow], options: ReadOptions, path: Path, delimiter: str | None, is_part: bool
) -> Cells:
    """A sheet has no `delimiter`. A part keeps its empty columns, which other parts may fill."""
    layout = _Layout(rows, options, "line" if delimiter else "row")
    header = layout.read_header()
    filled = write_rows(path, len(header), layout.read_body(header), empty_is_null=True)
    names = [" ".join(name.strip().splitlines()) for name in header]
    used = [position for position, name in enumerate(names) if name or position in filled or is_part]
    kept = range(used[0], used[-1] + 1)
    unique = unique_names(names[position] for position in kept)
    columns = [Column(name, position) for name, position in zip(unique, kept, strict=True)]
    notes = layout.skipped
    for what, (count, line) in layout.tallies.items():
        notes.append(f"{what}: {count:,}, {'first ' * (count > 1)}at {layout.unit} {line}.")
    return Cells(path, columns, notes, layout.unit, delimiter, mixes_numbers_and_text=not delimiter)


def take_sample(rows: Iterator[TextRow]) -> list[TextRow]:
    samples = batched(islice(rows, SAMPLE_ROWS), lambda row: len(row[1]) + sum(map(len, row[1])), SAMPLE_CHARACTERS)
    return next(samples, [])


class _Layout:
    def __init__(self, rows: Iterator[TextRow], options: ReadOptions, unit: str) -> None:
        self.rows, self.options, self.unit = rows, options, unit
        self.skipped: list[str] = []
        self.tallies: dict[str, tuple[int, int]] = {}
        self.after_blank: deque[int] = deque(maxlen=2 * MAX_FOOTER_ROWS)

    def read_header(self) -> list[str]:
        wanted = self.options.header_line
        for row in self.rows:
            if _filled(row[1]) and row[0] >= (wanted or 0):
                break
            self._tally("Skipped rows above the header" if _filled(row[1]) else "Skipped blank rows", row[0])
        else:
            raise Empty(f"There is no {self.unit} {wanted} to be the header." if wanted else "The file is empty.")
        sample = [row, *take_sample(self.rows)]
        if wanted == 0:
            self.rows = chain(sample, self.rows)
            header = [""] * max(len(cells) for _, cells in sample)
        else:
            at = 0 if wanted else self._find_header(sample)
            for line, cells in sample[:at]:
                if _filled(cells):
                    self.skipped.append(f"Skipped {self.unit} {line}, above the header: {_shown(cells)}.")
            self.rows = chain(sample[at + 1 :], self.rows)
            more = (row for row in self.rows if _filled(row[1]))
            for _, (line, cells) in zip(range(1, self.options.header_rows or 1), more, strict=False):
                self.skipped.append(f"Skipped {self.unit} {line}, under the header: {_shown(cells)}.")
            header = sample[at][1]
        check_width(len(header))
        return header

    def read_body(self, header: list[str]) -> Iterator[TextRow]:
        width, wanted = len(header), self.options.footer_rows
        if wanted is not None and not 0 <= wanted <= MAX_FOOTER_ROWS:
            raise Refused(f"A footer can have 0 to {MAX_FOOTER_ROWS} rows.")
        held: deque[TextRow] = deque()
        for row in self._without_blanks(header):
            held.append(row)
            if len(held) > MAX_FOOTER_ROWS:
                row = held.popleft()
                yield row if len(row[1]) == width else self._fit(row, width)
        last = list(held)
        end = max(0, len(last) - (self._count_footer(last, header) if wanted is None else wanted))
        yield from (self._fit(row, width) for row in last[:end])
        self.skipped += [f"Skipped {self.unit} {line}, below the table: {_shown(cells)}." for line, cells in last[end:]]

    def _without_blanks(self, header: list[str]) -> Iterator[TextRow]:
        is_wide, was_blank = len(header) > 1, False
        for row in self.rows:
            line, cells = row
            # In a single column, "" is how programs write a missing value.
            if not (cells and (cells[0].strip() or not is_wide)) and not _filled(cells):
                self._tally("Skipped blank rows", line)
                was_blank = True
            elif is_wide and cells == header:
                self._tally("Skipped repeats of the header", line)
            else:
                if was_blank:
                    self.after_blank.append(line)
                    was_blank = False
                yield row

    def _find_header(self, sample: list[TextRow]) -> int:
        rows = [(at, cells) for at, (_, cells) in enumerate(sample) if _filled(cells)]
        spans = Counter(_span(cells) for _, cells in rows)
        width = max(spans, key=lambda span: (span > 1, spans[span], span))
        found = rows[0][0]
        for index, ((at, cells), (below, next_cells)) in enumerate(pairwise(rows)):
            is_apart = below > at + 1
            is_remark = _filled(cells)[0].startswith("#") or _filled(cells)[0].endswith(":")
            if _span(cells) < width:
                is_alone = _span(cells) == 1 and _start(cells) <= _start(rows[-1][1])
                is_title = is_alone or is_remark or len(cells) * 2 <= width or (is_apart and not _figures(next_cells))
            else:
                heads_figures = _is_words(next_cells) and all(_figures(row) for _, row in rows[index + 2 :])
                is_phrase = bool(_figures(cells)) or " " in "".join(cells)
                is_title = (is_remark or (is_apart and is_phrase)) and heads_figures and index + 2 < len(rows)
            if not is_title:
                break
            found = below
        found = self._header_below(sample, [row for row in rows if row[0] >= found])
        line, cells = sample[found]
        figures = [cell for cell in _figures(cells) if not YEAR_OR_DATE.fullmatch(cell)]
        is_all_figures = len(_figures(cells)) == len(_filled(cells)) and not _counts_from(0, figures)
        next_row = next((row for _, row in sample[found + 1 :] if _filled(row)), [])
        if (figures and (found or is_all_figures)) or _is_record_like(cells, next_row):
            choices = self._choices(sample[: found + 1]) | {"0": "There is no header"}
            message = f"The header is unclear: {self.unit} {line}, {_shown(cells)}, looks like data."
            raise Question(message, "header_line", choices)
        table = [row for row in sample[found:] if _filled(row[1])]
        # Above a single column, a wider row may be a stray among its values. A sheet's rows all have the same length.
        singles = sum((len(row) if self.unit == "line" else _span(row)) == 1 for _, row in table[1:])
        if found and _span(cells) > 1 and _span(sample[found - 1][1]) == 1 and singles * 2 >= len(table) - 1:
            raise self._two_headers([sample[0], sample[found]])
        if width == 1 and not found:
            self._check_no_title(table)
        return found

    def _check_no_title(self, rows: list[TextRow]) -> None:
        """Above a single column of words, only a gap or a comment sign sets a title off from a name."""
        gaps = [at for at, (upper, lower) in enumerate(pairwise(rows), 1) if lower[0] > upper[0] + 1]
        comments = sum(1 for _ in takewhile(lambda row: _filled(row[1])[0].startswith("# "), rows))
        has_title = len(gaps) == 1 and gaps[0] <= MAX_TITLE_ROWS and " " in _filled(rows[0][1])[0]
        at = gaps[0] if has_title else comments
        if 0 < at < len(rows) - 1 and not _figures(rows[at][1]):
            raise self._two_headers([rows[0], rows[at]])

    def _header_below(self, sample: list[TextRow], rows: list[TextRow]) -> int:
        """The seeming header may be a label or a group name, if a later row of words looks like a header."""
        found, header = rows[0]
        most = len(set(_filled(header))) + (not header[0].strip())
        for index, (at, cells) in enumerate(rows[1:-1][:MAX_FOOTER_ROWS], 1):
            is_apart = at > rows[index - 1][0] + 1 and rows[index + 1][0] == at + 1
            names_more = len(set(_filled(cells))) > most
            heads_figures = all(_figures(row) for _, row in rows[index + 1 : -MAX_FOOTER_ROWS] or rows[index + 1 :][:2])
            if _is_words(cells) and cells != header and is_apart + names_more + heads_figures >= 2:
                if is_apart and names_more and heads_figures:
                    return at
                raise self._two_headers([sample[found], sample[at]])
            most = max(most, len(set(_filled(cells))))
        return found

    def _two_headers(self, rows: list[TextRow]) -> Question:
        message = f"The header is unclear: {self.unit}s {rows[0][0]} and {rows[1][0]} both look like column names."
        return Question(message, "header_line", self._choices(rows))

    def _choices(self, rows: list[TextRow]) -> dict[str, str]:
        return {str(line): f"{self.unit.title()} {line}: {_shown(cells)}" for line, cells in rows if _filled(cells)}

    def _count_footer(self, last: list[TextRow], header: list[str]) -> int:
        if _span(header) < 2:
            return 0
        remarks = 0
        while remarks < len(last) - 1 and _is_remark(last[-1 - remarks][1], header):
            remarks += 1
        above = len(last) - 1 - remarks
        label, *amounts = _filled(last[above][1]) if above > 0 else [""]
        has_total = TOTAL.fullmatch(label) and re.search(r"\d", "".join(amounts))
        if has_total and sum(_filled(cells)[0] == label for _, cells in last) == 1:
            count = remarks + 1
        elif not remarks or last[-remarks][0] in self.after_blank:
            return remarks
        elif len(last[-remarks][1]) < len(header) or all(FIGURE.match(_filled(row)[0]) for _, row in last[:-remarks]):
            count = remarks
        else:
            return 0
        line, cells = last[-count]
        message = f"{self.unit.title()} {line}, {_shown(cells)}, may be a footer rather than data."
        raise Question(message, "footer_rows", {str(count): "Leave out the footer", "0": "Keep it as data"})

    def _fit(self, row: TextRow, width: int) -> TextRow:
        line, cells = row
        if extra := _filled(cells[width:]):
            raise Refused(
                f"{self.unit.title()} {line} has {len(cells)} values, but the header has {width}, so "
                f"{quoted(extra[0])} would be lost. Name its column, or quote the value that holds a separator."
            )
        if len(cells) < width and self.unit == "line":
            self._tally("Short rows, filled up with nulls", line)
        return line, cells[:width] + [""] * (width - len(cells))

    def _tally(self, what: str, line: int) -> None:
        count, first = self.tallies.get(what, (0, line))
        self.tallies[what] = count + 1, first


def _filled(cells: Iterable[str]) -> list[str]:
    return [text for cell in cells if (text := cell.strip())]


def _figures(cells: list[str]) -> list[str]:
    return [cell for cell in _filled(cells) if FIGURE.fullmatch(cell)]


def _is_record_like(cells: list[str], below: list[str]) -> bool:
    """A record has numbers and dates just where the next row has. Years, or 1, 2, 3, may well be column names."""
    figures = _figures(cells)
    is_naming = _counts_from(0, figures) or (len(figures) > 1 and _counts_from(1, figures))
    is_years = all(YEAR_OR_DATE.fullmatch(cell) and not MOMENT.search(cell) for cell in figures)
    return not (is_naming or is_years) and list(map(_kind, cells)) == list(map(_kind, below))


def _counts_from(first: int, figures: list[str]) -> bool:
    return all(figure == str(number) for number, figure in enumerate(figures, first))


def _kind(cell: str) -> str:
    return ("moment" if MOMENT.search(cell) else "number") if FIGURE.fullmatch(cell.strip()) else "text"


def _is_words(cells: list[str]) -> bool:
    filled = _filled(cells)
    return not _figures(cells) and not set(filled) & set(MISSING) and len(filled) == _span(cells)


def _start(cells: list[str]) -> int:
    return next((position for position, cell in enumerate(cells) if cell.strip()), 0)


def _span(cells: list[str]) -> int:
    return len(cells) - _start(cells[::-1]) - _start(cells) if _filled(cells) else 0


def _is_remark(cells: list[str], header: list[str]) -> bool:
    """A remark is a phrase alone at the start of its row."""
    if _span(cells) != 1 or _start(cells) > _start(header) or _figures(cells):
        return False
    return bool(re.search(r"[:#*©(`]|\S+ \S+ \S+|\d+ \w+|^End ", _filled(cells)[0], re.IGNORECASE))


def _shown(cells: list[str]) -> str:
    return quoted(", ".join(_filled(cells)))
