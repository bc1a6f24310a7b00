import { queryOptions } from "@tanstack/react-query";

import { api, data, type Schemas } from "../api/client";

export type Column = Schemas["TableColumn"];
export type Shape = Schemas["TableShape"];
export type Page = Schemas["TablePage"];
export type Filter = Schemas["RowFilter"];
export type SortKey = Schemas["SortKey"];
export type Stats = Schemas["ColumnStats"];
export type ChartSpec = Schemas["ChartSpec"];
export type ChartData = Schemas["ChartData"];

export interface RowView {
  sort: SortKey[];
  filters: Filter[];
}

/** A view is a table as the user has sorted and filtered it. */
export interface View extends RowView {
  url: string;
}

// Every table has the same routes under its URL, so those of a transaction lend their types.
type Base = "/api/transactions/{id}/table";
const params = { path: { id: "" } };
// A table never changes under its URL.
export const immutable = { staleTime: Infinity, gcTime: 30_000 };

export const fetchPage = ({ url, ...order }: View, range: Schemas["PageQuery"], signal?: AbortSignal) =>
  data(api.POST(`${url as Base}/page`, { params, body: { ...order, ...range }, signal }));

export const shapeQuery = (url: string) =>
  queryOptions({
    queryKey: ["table", url, "shape"],
    queryFn: async () => ({ url, ...(await data(api.GET(url as Base, { params }))) }),
    ...immutable,
  });

export const pageQuery = (view: View, range: Schemas["PageQuery"]) =>
  queryOptions({
    queryKey: ["table", view.url, "page", view, range],
    queryFn: ({ signal }) => fetchPage(view, range, signal),
    ...immutable,
  });

export const countQuery = (url: string, filters: Filter[]) => pageQuery({ url, sort: [], filters }, { limit: 0 });

export const statsQuery = (url: string, column: number, filters: Filter[]) =>
  queryOptions({
    queryKey: ["table", url, "stats", column, filters],
    queryFn: () => data(api.POST(`${url as Base}/stats`, { params, body: { column, filters } })),
    ...immutable,
  });

export const chartQuery = (url: string, spec: ChartSpec) =>
  queryOptions({
    queryKey: ["table", url, "chart", spec],
    queryFn: () => data(api.POST(`${url as Base}/chart`, { params, body: spec })),
    ...immutable,
  });
