import { useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";

import { api, data, type Schemas } from "../api/client";
import { coalesced } from "../api/coalesce";
import { useLive } from "../api/live";
import { refetch } from "../api/refetch";
import { formatDuration } from "../ui/time";

export type Timeline = Schemas["Timeline"];
export type TimelineJob = Schemas["TimelineJob"];
export type BuildHead = Schemas["BuildHead"];

/** The user's own builds announce themselves. Others' are noticed this often. */
export const POLL_MS = 2000;
/** An ancestor's change sends no event about the datasets below it. */
export const STALENESS_POLL_MS = 10_000;
const PAUSE_MS = 300;

export const isActive = ({ status }: { status: string }) => status === "queued" || status === "running";
export const isUnbuilt = ({ status }: { status: string }) => ["failed", "aborted", "canceled"].includes(status);
export const titleOf = (build: BuildHead) => `${build.interactive ? "Run" : "Build"} ${build.id}`;
export const jobUrl = (build: number, job: string) => `/builds/${build}?job=${job}`;
export const elapsed = (start: string, end: string | null, now: number) =>
  formatDuration((end ? Date.parse(end) : now) - Date.parse(start));

/** Keeps the queries under ["builds", part] up with the user's own builds, however fast their jobs change. */
export function useOwnBuildEvents(part: string | number, enabled = true) {
  const refresh = useMemo(() => coalesced(() => refetch(["builds", part]), PAUSE_MS), [part]);
  useLive(null, ({ kind }) => {
    if (kind === "access" || (enabled && (kind === "queue" || kind === "watching"))) refresh();
  });
}

export function useTimeline(id: number) {
  const query = useQuery({
    queryKey: ["builds", id],
    queryFn: () => data(api.GET("/api/builds/{id}/timeline", { params: { path: { id } } })),
    refetchInterval: ({ state }) => (state.data && isActive(state.data) ? POLL_MS : false),
  });
  useOwnBuildEvents(id, !query.data || isActive(query.data));
  return query;
}

/** The time, which moves on while `ticking`. */
export function useNow(ticking: boolean) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (!ticking) return;
    const timer = setInterval(() => setNow(Date.now()), 500);
    return () => clearInterval(timer);
  }, [ticking]);
  return now;
}

export function countsOf(jobs: TimelineJob[]) {
  const counts: Record<string, number> = {};
  for (const { status } of jobs) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}
