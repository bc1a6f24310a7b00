import { queryOptions, useQueries } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { immutable, pageQuery, shapeQuery, type View } from "./api";
import { each, type Span } from "./geometry";

const TILE_ROWS = 100;
const TILE_COLUMNS = 20;
const ROWS_AHEAD = 30;
// Dragging the scrollbar passes thousands of tiles, and only those where it rests are worth fetching.
const REST_MS = 60;

export interface CellValue {
  text: string | null;
  cut: boolean;
}

export type CellLookup = (row: number, column: number) => CellValue | undefined;

const tileQuery = (view: View, row: number, column: number) =>
  pageQuery(view, {
    offset: row * TILE_ROWS,
    limit: TILE_ROWS,
    column_offset: column * TILE_COLUMNS,
    column_limit: TILE_COLUMNS,
  });

/** Fetches a table's shape with its first cells, so that it is never shown empty. Cells report their own failure. */
export const openingQuery = (url: string) =>
  queryOptions({
    queryKey: ["table", url, "opening"],
    async queryFn({ client }) {
      const [shape, first] = await Promise.all([
        client.fetchQuery(shapeQuery(url)),
        client.fetchQuery(tileQuery({ url, sort: [], filters: [] }, 0, 0)).catch(() => undefined),
      ]);
      return { shape, sample: first?.rows };
    },
    ...immutable,
  });

const tilesOver = ({ start, end }: Span, size: number) =>
  each({ start: Math.floor(start / size), end: Math.ceil(end / size) });

/** Fetches the cells in and near view. A cell is undefined until it has come. */
export function useCells(view: View, rows: Span, columns: Span, total: number) {
  const near = { start: Math.max(rows.start - ROWS_AHEAD, 0), end: Math.min(rows.end + ROWS_AHEAD, total) };
  const tiles = tilesOver(near, TILE_ROWS).flatMap((row) =>
    tilesOver(columns, TILE_COLUMNS).map((column) => ({ row, column })),
  );
  const place = JSON.stringify(tiles);
  const [rested, setRested] = useState(place);
  useEffect(() => {
    const timer = setTimeout(() => setRested(place), REST_MS);
    return () => clearTimeout(timer);
  }, [place]);

  const results = useQueries({
    queries: tiles.map(({ row, column }) => ({ ...tileQuery(view, row, column), enabled: rested === place })),
  });

  const cellAt: CellLookup = (row, column) => {
    const [tileRow, tileColumn] = [Math.floor(row / TILE_ROWS), Math.floor(column / TILE_COLUMNS)];
    const page = results[tiles.findIndex((tile) => tile.row === tileRow && tile.column === tileColumn)]?.data;
    const [r, c] = [row % TILE_ROWS, column % TILE_COLUMNS];
    const text = page?.rows[r]?.[c];
    if (!page || text === undefined) return undefined;
    return { text, cut: Boolean(text?.endsWith("…")) && page.cut.some((at) => at[0] === r && at[1] === c) };
  };

  const failed = results.filter((result) => result.error);
  return {
    cellAt,
    loading: results.some((result) => result.isPending),
    error: failed[0]?.error,
    retry: () => failed.forEach((result) => void result.refetch()),
  };
}
