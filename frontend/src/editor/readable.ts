import { traitsOf } from "../nodes/kinds";
import { outline } from "../nodes/steps/wording";
import { testLines } from "../nodes/testText";
import { isJson } from "../workbook-state/types";

/** Steps, tests and manual entries are held as JSON, which their forms could not show if it were edited by hand. */
export const isTyped = (kind: unknown, field: string | null) =>
  !isJson(field) && !(field === "code" && traitsOf({ kind }).hasCells);

/** Returns a text of a node of that kind, as lines to compare. */
export function readable(kind: unknown, field: string | null, text: string): string {
  if (isTyped(kind, field)) return text;
  if (field === "tests") return testLines(JSON.parse(text || "[]"));
  return field === "recipe" ? outline(text ? JSON.parse(text) : null) : tableLines(text);
}

function tableLines(code: string) {
  try {
    const table: { columns: { name: string; type: string }[]; rows: (string | null)[][] } = JSON.parse(code);
    const header = table.columns.map(({ name, type }) => `${name} (${type})`);
    return [header, ...table.rows].map((row) => row.map((cell) => cell ?? "null").join(" | ")).join("\n");
  } catch {
    return code;
  }
}
