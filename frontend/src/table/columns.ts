import type { Column, Filter, SortKey } from "./api";

export const isNumber = ({ type }: Column) => /^(tinyint|smallint|int|bigint|float|double|decimal\(.*)$/.test(type);
export const isMoment = ({ type }: Column) => /^(date|timestamp|timestamp_ntz)$/.test(type);

export const OPERATORS: Record<Filter["op"], string> = {
  contains: "contains",
  eq: "=",
  ne: "≠",
  lt: "<",
  le: "≤",
  gt: ">",
  ge: "≥",
  is_null: "is null",
  not_null: "is not null",
};

export const takesValue = (op: Filter["op"]) => op !== "is_null" && op !== "not_null";

export function describeFilter({ column, op, value }: Filter, columns: Column[]): string {
  return [columns[column]?.name, OPERATORS[op], takesValue(op) ? value || '""' : ""].join(" ").trim();
}

/** Cycles a column through ascending, descending and unsorted. With `add`, the other keys stay. */
export function cycleSort(sort: SortKey[], column: number, add: boolean): SortKey[] {
  const current = sort.find((key) => key.column === column);
  const next = current?.descending ? [] : [{ column, descending: Boolean(current) }];
  if (!add) return next;
  return current ? sort.flatMap((key) => (key === current ? next : [key])) : [...sort, ...next];
}

/** Returns a width that fits the header and the values seen so far, within reason. */
export function naturalWidth(column: Column, sample: (string | null | undefined)[]): number {
  const header = Math.max(column.name.length * 7.8, Math.min(column.type.length, 20) * 6.7) + 52;
  const longest = Math.max(4, ...sample.map((text) => text?.length ?? 0));
  const values = sample.length ? longest * 7.3 + 24 : column.type.startsWith("timestamp") ? 165 : 110;
  return Math.round(Math.min(Math.max(header, values), 340));
}
