import { queryOptions, useQuery } from "@tanstack/react-query";

import { api, data, type Schemas } from "../api/client";
import type { Figure } from "../table/Plotly";

export type Job = Schemas["JobOut"];

/** With `status`, as a list reported it, the details are fetched again when that changes. */
export const useJobDetail = (id: string, status?: Job["status"]) =>
  useQuery({
    queryKey: ["job", id, "detail", status],
    queryFn: () => data(api.GET("/api/jobs/{id}", { params: { path: { id } } })),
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

export const fetchLog = (id: string, offset: number) =>
  data(api.GET("/api/jobs/{id}/log", { params: { path: { id }, query: { offset } } }));
