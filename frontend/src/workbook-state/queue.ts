import { useQuery } from "@tanstack/react-query";

import { api, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";
import { useSession } from "./context";

export type Module = Schemas["ModuleOut"];
export type Queue = Schemas["QueueOut"];

/** Queries under this key are about the user's own jobs and modules. */
export const OWN_WORK = "own work";

export function useQueue() {
  const session = useSession();
  return useQuery({
    queryKey: [OWN_WORK, "queue", session.id, session.branch],
    queryFn: live(() => api.GET("/api/workbooks/{id}/queue", { params: session.params })),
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
