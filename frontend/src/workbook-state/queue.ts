import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";

import { api, data, queryClient, type Schemas } from "../api/client";
import { coalesced } from "../api/coalesce";
import { listen } from "../api/live";
import { useSession, useWorkbook } from "./context";

export type Module = Schemas["ModuleOut"];
export type Queue = Schemas["QueueOut"];

const PAUSE_MS = 150;
// A quick run is over by then, and has not had to share the server with the question of how it is doing.
const QUEUE_DELAY_MS = 700;

/** Queries under this key are about the user's own jobs and modules. */
export const OWN_WORK = "own work";

// One refresh at a time: otherwise a flood of events would cancel each request before its answer.
export const refreshOwnWork = coalesced(() => queryClient.invalidateQueries({ queryKey: [OWN_WORK] }), PAUSE_MS);

const refreshConsoles = coalesced(() => queryClient.invalidateQueries({ queryKey: [OWN_WORK, "console"] }), PAUSE_MS);
let delayed: ReturnType<typeof setTimeout> | undefined;

function hearOfOwnWork() {
  refreshConsoles();
  delayed ??= setTimeout(() => {
    delayed = undefined;
    refreshOwnWork();
  }, QUEUE_DELAY_MS);
}

export const useOwnWorkEvents = () => useEffect(() => listen(null, hearOfOwnWork), []);

export function useQueue() {
  const session = useSession();
  const environment = useWorkbook((state) => state.environment);
  return useQuery({
    queryKey: [OWN_WORK, "queue", session.id, session.branch, environment],
    queryFn: () => data(api.GET("/api/workbooks/{id}/queue", { params: session.params })),
  });
}

export const runningCount = (queue?: Queue) => queue?.jobs.filter(({ job }) => job.status === "running").length ?? 0;

export const stoppedByRestart = (queue?: Queue) => queue?.jobs.filter((entry) => entry.stopped_by_restart) ?? [];

const MODULE_STATES = {
  starting: { word: "Starting", tone: "warning" },
  ready: { word: "Ready", tone: "success" },
  stopped: { word: "Stopped", tone: "muted" },
  failed: { word: "Failed", tone: "danger" },
};

export const describeModule = (module: Module) => MODULE_STATES[module.state];

export function describeEnvironment(queue?: Queue) {
  if (queue?.module?.state === "ready" && stoppedByRestart(queue).length) return { word: "Busy", tone: "accent" };
  if (queue?.module) return describeModule(queue.module);
  if (queue?.total) return { word: "Waiting", tone: "warning" };
  return { word: "Not started", tone: "muted" };
}
