import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { api, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";
import { formatDuration } from "../ui/time";

export type Timeline = Schemas["Timeline"];
export type TimelineJob = Schemas["TimelineJob"];
export type BuildHead = Schemas["BuildHead"];

export const isActive = ({ status }: { status: string }) => status === "queued" || status === "running";
export const isUnbuilt = ({ status }: { status: string }) => ["failed", "aborted", "canceled"].includes(status);
export const titleOf = (build: BuildHead) => `${build.interactive ? "Run" : "Build"} ${build.id}`;
export const jobUrl = (build: number, job: string) => `/builds/${build}?job=${job}`;
export const elapsed = (start: string, end: string | null, now: number) =>
  formatDuration((end ? Date.parse(end) : now) - Date.parse(start));

export const useTimeline = (id: number) =>
  useQuery({
    queryKey: ["builds", id],
    queryFn: live(() => api.GET("/api/builds/{id}/timeline", { params: { path: { id } } })),
  });

/** Returns why a dataset is out of date, down to the root causes. The list is empty if it is not. */
export const useOutOfDate = (id: string, body: Required<Schemas["GraphBranches"]>) =>
  useQuery({
    queryKey: ["out of date", id, body],
    queryFn: live(() => api.POST("/api/lineage/datasets/{id}/reasons", { params: { path: { id } }, body })),
    placeholderData: keepPreviousData,
  }).data;

/** Returns the time, which moves on while `ticking`. */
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
