import { useInfiniteQuery, useQuery } from "@tanstack/react-query";

import { api, type Schemas } from "../api/client";
import { live, livePage } from "../api/liveQuery";
import { countOf } from "../ui/time";

export type Dataset = Schemas["DatasetOut"];
export type Transaction = Schemas["TransactionOut"];

/** Every tab of a dataset's page gets these props. */
export interface TabProps {
  dataset: Dataset;
  branch: string;
  head: Transaction;
}

export const MASTER = "master";
/** These words end a sentence about a producer that is not shown: "a connection that was deleted". */
export const FATES = { hidden: "you can't view", trashed: "is in the trash", deleted: "was deleted" };
export const datasetKey = (id: string) => ["dataset", id];
export const tableUrl = (transaction: Transaction) => `/api/transactions/${transaction.id}/table`;
export const extent = ({ row_count, file_count }: Transaction) =>
  row_count === null ? countOf(file_count, "file") : countOf(row_count, "row");
export const isProtected = (dataset: Dataset, branch: string) =>
  dataset.branches.some((line) => line.name === branch && line.protected);

/** Returns the dataset on one branch, as a live view. */
export function useDataset(id: string, branch: string) {
  return useQuery({
    queryKey: [...datasetKey(id), "branch", branch],
    queryFn: live(() => api.GET("/api/datasets/{id}", { params: { path: { id }, query: { branch } } })),
  });
}

/** Returns the transactions of a branch, newest first. */
export function useHistory(id: string, branch: string) {
  return useInfiniteQuery({
    queryKey: [...datasetKey(id), "history", branch],
    queryFn: (page) =>
      livePage(
        page,
        api.GET("/api/datasets/{id}/history", { params: { path: { id }, query: { branch, offset: page.pageParam } } }),
      ),
    initialPageParam: 0,
    getNextPageParam: ({ entries, total }, _pages, offset) =>
      offset + entries.length < total ? offset + entries.length : undefined,
  });
}
