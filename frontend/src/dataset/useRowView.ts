import { useMemo } from "react";
import { useSearchParams } from "react-router";

import type { Column, RowView } from "../table/api";
import { readView, writeView } from "./address";

/** Keeps a table's sort and filters in the address, so that a reload or a link brings them back. */
export function useRowView(columns: Column[]): [RowView, (view: RowView) => void] {
  const [search, setSearch] = useSearchParams();
  const view = useMemo(() => readView(search, columns), [search, columns]);
  // The address changes at once, so that a second click builds on the first.
  return [view, (next) => setSearch(writeView(search, next, columns), { replace: true, flushSync: true })];
}
