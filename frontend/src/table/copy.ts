import { countOf, formatCount } from "../ui/time";
import { showError, showToast } from "../ui/toast";
import { type Column, fetchPage, type View } from "./api";
import { isNumber } from "./columns";
import { each, type Span } from "./geometry";
import type { CellLookup } from "./useCells";

const MAX_ROWS = 10_000;
const MAX_CELLS = 100_000;

/** Returns one cell as it is, or several as tab-separated text that a spreadsheet won't take for formulas. */
export function clipboardText(rows: (string | null)[][], columns: Column[]): string {
  if (rows.length === 1 && columns.length === 1) return rows[0]?.[0] ?? "";
  const field = (text: string, column: Column) => {
    const safe = /^\s*[-=+@]/.test(text) && !(isNumber(column) && text !== "-Infinity") ? `'${text}` : text;
    return /["\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
  };
  return rows.map((row) => columns.map((column, at) => field(row[at] ?? "", column)).join("\t")).join("\n");
}

/** Answers a copy event at once if the cells are at hand, and else fetches them whole. */
export function copyCells(
  event: ClipboardEvent,
  view: View,
  all: Column[],
  range: { rows: Span; columns: Span },
  cellAt: CellLookup,
) {
  event.preventDefault();
  const columns = all.slice(range.columns.start, range.columns.end);
  const limit = range.rows.end - range.rows.start;
  if (limit > MAX_ROWS || limit * columns.length > MAX_CELLS) {
    return showError(
      `Copy takes up to ${formatCount(MAX_ROWS)} rows and ${formatCount(MAX_CELLS)} cells. Download the rest.`,
    );
  }
  const cells = each(range.rows).map((row) => each(range.columns).map((column) => cellAt(row, column)));
  if (cells.flat().every((cell) => cell && !cell.cut)) {
    const texts = cells.map((row) => row.map((cell) => cell!.text));
    return event.clipboardData?.setData("text/plain", clipboardText(texts, columns));
  }
  if (!isSecureContext) return showError("The browser lets this page copy cells out of view only over HTTPS.");
  const wanted = { offset: range.rows.start, limit, column_offset: range.columns.start, column_limit: columns.length };
  fetchPage(view, { ...wanted, full: true })
    .then((page) => navigator.clipboard.writeText(clipboardText(page.rows, columns)))
    .then(() => showToast({ message: `Copied ${countOf(limit * columns.length, "cell")}.`, timeout: 2000 }), showError);
}
