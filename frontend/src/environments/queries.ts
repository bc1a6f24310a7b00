import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, data, type Schemas } from "../api/client";
import { type Call } from "../api/live";
import { live } from "../api/liveQuery";
import { refetch } from "../api/refetch";
import { useSession } from "../workbook-state/context";
import { OWN_WORK } from "../workbook-state/queue";
import type { WorkbookSession } from "../workbook-state/session";
import type { Choice } from "./packages";

export type Environment = Schemas["EnvironmentOut"];

export interface BranchEnvironment {
  choice: Choice;
  environment: Environment;
  /** This environment takes the present one's place once it has installed. It may also have failed to install. */
  change: { choice: Choice; environment: Environment; error: string } | null;
}

export const INSTALL_STATES = {
  new: { word: "Not installed", tone: "muted" },
  installing: { word: "Initializing", tone: "warning" },
  ready: { word: "Installed", tone: "success" },
  failed: { word: "Failed", tone: "danger" },
};

export function useEnvironment() {
  const session = useSession();
  return useQuery({
    queryKey: [OWN_WORK, "environment", session.id, session.branch],
    queryFn: live(
      () => api.GET("/api/workbooks/{id}/environment", { params: session.params }) as Call<BranchEnvironment>,
    ),
    placeholderData: keepPreviousData,
  });
}

export const requestChange = (params: WorkbookSession["params"], { choice, base }: Schemas["EnvironmentChangeIn"]) =>
  api.PUT("/api/workbooks/{id}/environment/change", { params, body: { choice, base } });

/** Lists the histories that the next jobs would discard with this choice. */
export const discardsWith = (params: WorkbookSession["params"], body: Schemas["EnvironmentChangeIn"]["choice"]) =>
  data(api.POST("/api/workbooks/{id}/environment/discards", { params, body }));

export const refetchEnvironment = () => refetch([OWN_WORK, "environment"]);

export function useSuggestions({ id, state }: Environment, { shared_code }: Choice) {
  const session = useSession();
  return useQuery({
    queryKey: ["package suggestions", session.id, session.branch, id, state, shared_code],
    queryFn: async () => {
      await session.drafts.flush();
      return data(api.GET("/api/workbooks/{id}/environment/suggestions", { params: session.params }));
    },
  });
}

export const useProfiles = () =>
  useQuery({ queryKey: ["profiles"], queryFn: () => data(api.GET("/api/environment-profiles")) });

export const useSessionContents = (id?: string) =>
  useQuery({
    queryKey: ["session environment", id],
    queryFn: () => data(api.GET("/api/modules/{id}/environment", { params: { path: { id: id! } } })),
    enabled: Boolean(id),
  });
