/** A sheet is the table of a manual entry. Each change to it gives a new sheet. */

import { between, type Cell, within } from "../table/geometry";
import { formatCount } from "../ui/time";
import { type ColumnType, inferType } from "./cellTypes";

export type Rows = (string | null)[][];
export interface Sheet {
  columns: { name: string; type: ColumnType }[];
  rows: Rows;
}

const MAX_ROWS = 5000;
const MAX_COLUMNS = 200;
const MAX_TEXT_LENGTH = 500_000;
const TOO_LARGE = `A manual entry has at most ${formatCount(MAX_ROWS)} rows, ${MAX_COLUMNS} columns and ${formatCount(MAX_TEXT_LENGTH)} characters. Upload a larger table as a dataset.`;

/** Writes the sheet as JSON, with one column or row on each line. */
export function toText({ columns, rows }: Sheet): string {
  const lines = (items: unknown[]) => items.map((item) => `\n${JSON.stringify(item)}`).join(",");
  const text = `{"columns": [${lines(columns)}\n],\n"rows": [${lines(rows)}\n]}\n`;
  if (text.length > MAX_TEXT_LENGTH) throw new Error(TOO_LARGE);
  return text;
}

/** Returns the sheet with at least this many rows and columns. */
export function grown(sheet: Sheet, height: number, width: number): Sheet {
  if (height > MAX_ROWS || width > MAX_COLUMNS) throw new Error(TOO_LARGE);
  const columns = [...sheet.columns];
  for (let number = columns.length + 1; columns.length < width; number++) {
    const name = `column_${number}`;
    if (columns.every((column) => column.name !== name)) columns.push({ name, type: "string" });
  }
  const length = Math.max(height, sheet.rows.length);
  return { columns, rows: Array.from({ length }, (_, row) => columns.map((_, at) => sheet.rows[row]?.[at] ?? null)) };
}

export function withCells(sheet: Sheet, at: Cell, cells: Rows): Sheet {
  const result = grown(sheet, at.row + cells.length, at.column + widthOf(cells));
  cells.forEach((row, down) =>
    result.rows[at.row + down].splice(at.column, row.length, ...row.map((cell) => cell || null)),
  );
  return result;
}

export function cleared(sheet: Sheet, from: Cell, to: Cell): Sheet {
  const [rows, columns] = [between(from.row, to.row), between(from.column, to.column)];
  const clear = (row: Rows[number]) => row.map((cell, at) => (within(columns, at) ? null : cell));
  return { ...sheet, rows: sheet.rows.map((row, at) => (within(rows, at) ? clear(row) : row)) };
}

export function withRowAt(sheet: Sheet, at: number): Sheet {
  const { columns, rows } = grown(sheet, sheet.rows.length + 1, 0);
  return { columns, rows: rows.toSpliced(at, 0, rows.at(-1)!).slice(0, -1) };
}

export const withoutColumn = ({ columns, rows }: Sheet, at: number): Sheet => ({
  columns: columns.toSpliced(at, 1),
  rows: rows.map((row) => row.toSpliced(at, 1)),
});

/** Finds where a cell is after someone else's change. The row below the last stays below the last. */
export function followed(before: Sheet, after: Sheet, { row, column }: Cell): Cell {
  const places = before.columns.map(({ name }, at) => {
    const found = after.columns[at]?.name === name ? at : after.columns.findIndex((other) => other.name === name);
    return found < 0 ? undefined : found;
  });
  const shift = after.rows.length - before.rows.length;
  const misfits = (old: number, now: number) =>
    places.filter((to, from) => to !== undefined && before.rows[old][from] !== after.rows[now]?.[to]).length;
  const reach = Array.from({ length: Math.abs(shift) + 1 }, (_, by) => row + by * Math.sign(shift));
  const likest = () => reach.reduce((best, now) => (misfits(row, now) < misfits(row, best) ? now : best));
  return {
    row: row >= before.rows.length ? after.rows.length : Math.max(likest(), 0),
    column: places[column] ?? column,
  };
}

/** Says whether nothing has been entered yet, so that a paste may bring its own columns. */
export const isUntouched = ({ columns, rows }: Sheet) =>
  !rows.length && columns.every(({ name, type }) => /^column_\d+$/.test(name) && type === "string");

export const looksLikeHeader = ([first, ...rest]: Rows) =>
  rest.length > 0 &&
  new Set(first).size === first.length &&
  first.every((cell) => cell?.trim() && !/^[-+\d.]|^(true|false)$/i.test(cell.trim()));

/** Columns that the paste makes get the type of their cells. */
export function pasted(sheet: Sheet, at: Cell, cells: Rows, hasHeader: boolean): Sheet {
  const kept = isUntouched(sheet) ? 0 : sheet.columns.length;
  const names = hasHeader ? cells[0] : [];
  const { columns, rows } = withCells(grown(sheet, 0, at.column + names.length), at, cells.slice(hasHeader ? 1 : 0));
  const typed = columns.map((column, index) =>
    index < kept
      ? column
      : { name: names[index - at.column]?.trim() || column.name, type: inferType(rows.map((row) => row[index])) },
  );
  return { columns: typed, rows };
}

const widthOf = (cells: Rows) => cells.reduce((width, row) => Math.max(width, row.length), 0);

/** Reads a spreadsheet's clipboard text, with tabs between cells and quotes around any with a tab or line break. */
export function parseClipboard(text: string): string[][] {
  const rows: string[][] = [[]];
  const lines = text.replace(/\r\n?/g, "\n").replace(/\n?$/, "\n");
  for (const [, quoted, plain, end] of lines.matchAll(/(?:"([^"]*(?:""[^"]*)*)"|([^\t\n]*))([\t\n])/gy)) {
    rows.at(-1)!.push(plain ?? quoted.replaceAll('""', '"'));
    if (end === "\n") rows.push([]);
  }
  return rows.slice(0, -1);
}
