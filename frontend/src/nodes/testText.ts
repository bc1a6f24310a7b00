import type { Schemas } from "../api/client";

export type NodeTest = Schemas["NodeTest"];
export type Rows = Schemas["Rows"];

/** An empty cell of a grid is null, so the empty text is typed as "", as in a CSV file. Pairs of quotes gain a pair. */
export const shownCell = (cell: string | null) => (cell !== null && /^("")*$/.test(cell) ? `${cell}""` : cell);
export const storedCell = (cell: string | null) => (cell !== null && /^("")+$/.test(cell) ? cell.slice(2) : cell);

// Quotes keep a text from passing for null, or for more cells or rows.
const cellText = (cell: string | null) =>
  cell === null || /^(null)?$|[|"\n]|^\s|\s$/.test(cell) ? JSON.stringify(cell) : cell;

const tableLines = (title: string, { columns, rows }: Rows) => [
  `  ${title}${rows.length ? "" : ": no rows"}`,
  ...[columns, ...rows].filter((row) => row.length).map((row) => `    ${row.map(cellText).join(" | ")}`),
];

/** Writes a node's tests as lines to compare. */
export const testLines = (tests: unknown) =>
  ((tests ?? []) as NodeTest[])
    .flatMap(({ name, inputs, expected }) => [
      `Test: ${name}`,
      ...Object.entries(inputs).flatMap(([alias, rows]) => tableLines(`Given ${alias}`, rows)),
      ...Object.entries(expected).flatMap(([output, rows]) => tableLines(`Expects ${output}`.trim(), rows)),
    ])
    .join("\n");
