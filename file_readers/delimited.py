"""This reader takes CSV, TSV and other delimited text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from common.errors import Refused
from file_readers.cells import Cells
from file_readers.layout import FIGURE, TextRow, read_table, take_sample
from file_readers.options import MAX_ROW_CHARACTERS, MAX_ROW_MB, Question, ReadOptions, quoted
from file_readers.text import read_lines

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}
DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n?', re.IGNORECASE)
QUOTES = {
    "backslash": 'A quote inside quotes is written \\", as Spark does',
    "double": 'A quote inside quotes is written "", as Excel does',
    "none": "Read quotes as plain text",
}
NUMBER_WITH_COMMA = re.compile(r"[-+]?[\d.]+(,\d+)+(\.\d+)?")

csv.field_size_limit(MAX_ROW_CHARACTERS)


def read_delimited(file: Path, suffix: str, is_part: bool, options: ReadOptions, scratch: Path) -> Cells:
    escapes = (re.search(r'".*\\["\\]', line) for line in read_lines(file, options.encoding))
    if is_part and not options.quote and any(escapes):
        raise Question("The file has backslashes inside quotes, and may come from Spark.", "quote", QUOTES)
    declared = DECLARATION.fullmatch(next(read_lines(file, options.encoding), ""))
    if options.delimiter is not None:
        delimiter = {**DELIMITERS, "space": " ", "\\t": "\t"}.get(options.delimiter, options.delimiter)
    else:
        delimiter = declared[1] if declared else _find_delimiter(file, suffix, options)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise Refused(f"A delimiter is one character, or one of {', '.join(DELIMITERS)}; not {delimiter!r}.")
    widest = max(_sample(file, options, delimiter), key=len, default=[])
    is_spaced = len(widest) > 1 and all(cell.startswith(" ") for cell in widest[1:])
    return read_table(_rows(file, options, delimiter, is_spaced), options, scratch, delimiter, is_part)


def _rows(
    file: Path, options: ReadOptions, delimiter: str, is_spaced: bool = False, strict: bool = True
) -> Iterator[TextRow]:
    lines = read_lines(file, options.encoding)
    skipped = 1 if DECLARATION.fullmatch(first := next(lines, "")) else 0
    start, size = 1 + skipped, 0

    def limited(lines: Iterator[str]) -> Iterator[str]:
        nonlocal size
        for line in lines:
            size += len(line)
            if size > MAX_ROW_CHARACTERS:
                raise Refused(f"The row at line {start} is longer than {MAX_ROW_MB} MB. Is a quote left open?")
            yield line

    lines = limited(lines if skipped else chain([first], lines))
    reader = csv.reader(
        _with_doubled_quotes(lines, delimiter) if options.quote == "backslash" else lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if options.quote == "none" else csv.QUOTE_MINIMAL,
        skipinitialspace=is_spaced,
        strict=strict,
    )
    try:
        for cells in reader:
            yield start, cells
            start, size = reader.line_num + skipped + 1, 0
    except csv.Error as error:
        cause = "a quote that is never closed" if "end of data" in str(error) else "text after a closing quote"
        choices = {name: label for name, label in QUOTES.items() if name != (options.quote or "double")}
        raise Question(f"The row at line {start} has {cause}.", "quote", choices) from None


def _with_doubled_quotes(lines: Iterator[str], delimiter: str) -> Iterator[str]:
    """The csv module would take a backslash for an escape outside quotes too, where Spark writes C:\\dir as it is."""
    value = re.compile(rf'(?<![^{re.escape(delimiter)}]) ?"(?:[^"\\]|\\.|"")*+("?)', re.DOTALL)
    opening = ""

    def double(found: re.Match[str]) -> str:
        nonlocal opening
        opening = "" if found[1] else '"'
        return re.sub(r'\\(?:(\\)|("))', r"\1\2\2", found[0])

    for line in lines:
        start = len(opening)
        yield value.sub(double, opening + line)[start:]


def _sample(file: Path, options: ReadOptions, delimiter: str) -> list[list[str]]:
    # A wrong delimiter can make a quote seem open to the end. A real fault is met again when the file is read.
    with suppress(Refused):
        rows = take_sample(_rows(file, options, delimiter, strict=False))
        return [cells for line, cells in rows if any(cells) and line >= (options.header_line or 0)]
    return []


def _find_delimiter(file: Path, suffix: str, options: ReadOptions) -> str:
    """Returns the delimiter that splits the most rows, the header among them, into the same number of cells."""
    samples = {name: _sample(file, options, delimiter) for name, delimiter in DELIMITERS.items()}
    commas = samples["comma"]
    is_one_column = bool(commas) and len(commas[0]) == 1 and any(len(cells) > 1 for cells in commas)
    if is_one_column and all(len(row) == 1 or NUMBER_WITH_COMMA.fullmatch(",".join(row)) for row in commas):
        return ";" if all(len(cells) == 1 for cells in samples["semicolon"]) else _best(samples, suffix)
    best = _best(samples, suffix)
    is_free_of_tabs = all(len(cells) == 1 for cells in samples["tab"])
    if best == "," and is_one_column and is_free_of_tabs and _reads_as_prose(commas):
        message = f"The commas below {quoted(commas[0][0])} could separate columns, or belong to one column's values."
        choices = {"comma": f"Comma: {max(map(len, commas))} columns", "tab": "Tab: one column"}
        raise Question(message, "delimiter", choices)
    return best


def _reads_as_prose(rows: list[list[str]]) -> bool:
    """Detects prose such as `customer` above `Acme, Inc.`: a short name, no figures and a space after each comma."""
    is_spaced = all(cell.startswith(" ") for cells in rows for cell in cells[1:])
    has_figures = any(FIGURE.fullmatch(cell.strip()) for cells in rows for cell in cells)
    return len(rows[0][0].split()) <= 2 and is_spaced and not has_figures


def _best(samples: dict[str, list[list[str]]], suffix: str) -> str:
    scores = {}
    for name, rows in samples.items():
        if widths := Counter(len(cells) for cells in rows if len(cells) > 1):
            width, count = widths.most_common(1)[0]
            header = next(cells for cells in rows if len(cells) == width)
            # Below a whole header, a separator in a few rows is part of their text.
            if len(rows[0]) > 1 or count * 2 >= len(rows):
                figures = sum(bool(FIGURE.fullmatch(cell)) for cell in rows[-1])
                is_named = len(rows[0]) > 1 or not any(map(FIGURE.fullmatch, header))
                scores[name] = (is_named, count / len(rows), '"' not in "".join(header), figures > 0)
    usual = "tab" if suffix in {".tsv", ".tab"} else "comma"
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if best and usual not in best and _may_be_one_column(samples[usual], samples[best[0]]):
        best = [usual, *best]
    elif "tab" in best or (usual == "tab" and len(samples["tab"][:1] and samples["tab"][0]) > 1):
        return "\t"
    if len(best) > 1:
        choices = {name: f"{name.title()}: {len(samples[name][-1])} columns" for name in best}
        raise Question(f"The columns could be separated by {' or '.join(best)}.", "delimiter", choices)
    return DELIMITERS[best[0] if best else usual]


def _may_be_one_column(whole: list[list[str]], split: list[list[str]]) -> bool:
    """`tags` above `a|b` may be a title over two columns, or the name of a single column."""
    if len(split) < 2 or len(split[0]) > 1 or len(split[0][0].split()) > 2 or any(len(row) > 1 for row in whole):
        return False
    return any(map(FIGURE.fullmatch, split[1])) == any(map(FIGURE.fullmatch, split[-1]))
