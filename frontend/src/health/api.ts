import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, data, queryClient, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";
import { refetch } from "../api/refetch";
import type { operations } from "../api/schema";
import { shapeQuery } from "../table/api";

export type Check = Schemas["CheckInfo"];
export type Definition = Schemas["CheckDefinition"];
export type Rule = Schemas["CheckRule"];
export type Result = Schemas["CheckHistoryEntry"];
export type Status = Schemas["Health"];
export type Group = Schemas["CheckGroupInfo"];
export type Counts = Partial<Record<Status, number>>;
export type Filter = NonNullable<operations["health_api_check_routes_list_checks"]["parameters"]["query"]>;

export const HEALTH = "health";

export const refresh = () => refetch([HEALTH]);

/** Makes a change, and then fetches the health queries so that the user sees it at once. */
export const useChange = <Input = void, Output = unknown>(
  mutationFn: (input: Input) => Promise<Output>,
  { showsItsOwnError = false } = {},
) => useMutation({ mutationFn, onSuccess: refresh, meta: { showsItsOwnError } });

export const useChecks = (query: Filter) =>
  useQuery({
    queryKey: [HEALTH, "checks", query],
    queryFn: live(() => api.GET("/api/health/checks", { params: { query } })),
    placeholderData: keepPreviousData,
  });

/** Gives the worst status of each dataset that the workbook produces, by the dataset's id. */
export const useHealthOfOutputs = (id: string, branch: string) =>
  useQuery({
    queryKey: [HEALTH, "outputs", id, branch],
    queryFn: live(() => api.GET("/api/resources/{id}/health", { params: { path: { id }, query: { branch } } })),
  });

export const useGroups = () =>
  useQuery({
    queryKey: [HEALTH, "groups"],
    queryFn: live(() => api.GET("/api/health/groups")),
  });

export const at = <Id>(id: Id) => ({ params: { path: { id } } });

/** Returns the columns of a dataset on the first of these branches that has a table. */
export function useColumns(id: string | null | undefined, branches: string[]) {
  async function fetchColumns(id: string) {
    for (const branch of branches) {
      const { head } = await data(api.GET("/api/datasets/{id}", { params: { path: { id }, query: { branch } } }));
      if (head?.column_count)
        return (await queryClient.fetchQuery(shapeQuery(`/api/transactions/${head.id}/table`))).columns;
    }
    return [];
  }
  return useQuery({ queryKey: ["columns", id, branches], queryFn: () => fetchColumns(id!), enabled: !!id }).data ?? [];
}

export const healthUrl = ({ dataset_id, branch, id }: Check) =>
  `/datasets/${dataset_id}?${new URLSearchParams({ tab: "health", branch, check: String(id) })}`;
