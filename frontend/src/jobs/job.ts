import { queryOptions, useQuery } from "@tanstack/react-query";

import { api, data, type Schemas } from "../api/client";
import type { Figure } from "../table/Plotly";

export type Job = Schemas["JobOut"];

export const ENGINE_NAMES = { duckdb: "DuckDB", spark: "Spark" };

export const getJob = (id: string) => api.GET("/api/jobs/{id}", { params: { path: { id } } });

/** A list may show hundreds of jobs, so their details are not live. They are fetched again for each new status. */
export const useJobDetail = (id: string, status: Job["status"]) =>
  useQuery({
    queryKey: ["job", id, "detail", status],
    queryFn: () => data(getJob(id)),
  });

/** A merge's preview runs on a scratch branch, which nothing else can open. */
export const isOfMerge = ({ branch }: { branch: string }) => branch.startsWith("scratch:");
export const branchOf = (work: { branch: string }) => (isOfMerge(work) ? "merge preview" : work.branch);

export const plotUrl = (job: Pick<Job, "id">, index: number) => `/api/jobs/${job.id}/plots/${index}`;

export const figureQuery = (id: string, index: number) =>
  queryOptions({
    queryKey: ["job", id, "plot", index],
    queryFn: () =>
      data<unknown>(api.GET("/api/jobs/{id}/plots/{index}", { params: { path: { id, index } } })) as Promise<Figure>,
    staleTime: Infinity,
    gcTime: 30_000,
  });

export const getLog = (id: string, offset: number) =>
  api.GET("/api/jobs/{id}/log", { params: { path: { id }, query: { offset } } });

/** Returns the rows that a job added to one of its datasets, or else to all of them. */
export const rowsAdded = (job: Pick<Job, "outputs" | "rows_added">, dataset?: string | null) =>
  (job.outputs.find((output) => output.dataset === dataset) ?? job).rows_added;
