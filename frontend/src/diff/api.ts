import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, data, type Schemas } from "../api/client";

export type Diff = Schemas["TableDiff"];
export type DiffColumn = Schemas["DiffColumn"];
export type Kind = "changed" | "added" | "removed";

export const KINDS: Kind[] = ["changed", "added", "removed"];
export const isShared = (column: DiffColumn) => column.before_type !== null && column.after_type !== null;

/** With a key of null, the server suggests one. */
export const useDiff = (before: string | null, after: string | null, key: string[] | null) =>
  useQuery({
    queryKey: ["diff", before, after, key],
    queryFn: () => data(api.POST("/api/diff", { body: { before, after, key } })),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
