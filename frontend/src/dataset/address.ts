import type { Column, Filter, RowView } from "../table/api";
import { OPERATORS } from "../table/columns";

// The address holds the sort and the filters as JSON: sort=[["delay","desc"]]&filters=[["origin","eq","JFK"]]
function listsIn(search: URLSearchParams, name: keyof RowView): string[][] {
  try {
    return (JSON.parse(search.get(name) ?? "[]") as unknown[][]).map((list) => list.map(String));
  } catch {
    return [];
  }
}

/** Columns go by name, so that a link outlives a change in their order. What names no column is passed over. */
export function readView(search: URLSearchParams, columns: Column[]): RowView {
  const entries = (parameter: keyof RowView) =>
    listsIn(search, parameter)
      .map(([name, ...rest]) => ({ column: columns.findIndex((column) => column.name === name), rest }))
      .filter(({ column }) => column >= 0);
  return {
    sort: entries("sort").map(({ column, rest: [direction] }) => ({ column, descending: direction === "desc" })),
    filters: entries("filters")
      .filter(({ rest: [op] }) => Object.hasOwn(OPERATORS, op))
      .map(({ column, rest: [op, value = "", digest] }) => ({ column, op: op as Filter["op"], value, digest })),
  };
}

export function writeView(search: URLSearchParams, view: RowView, columns: Column[]): URLSearchParams {
  const lists = {
    sort: view.sort.map(({ column, descending }) => [columns[column].name, descending ? "desc" : "asc"]),
    filters: view.filters.map(({ column, op, value, digest }) =>
      [columns[column].name, op, value].concat(digest ?? []),
    ),
  };
  const next = new URLSearchParams(search);
  for (const [name, list] of Object.entries(lists)) {
    if (list.length) next.set(name, JSON.stringify(list));
    else next.delete(name);
  }
  return next;
}
