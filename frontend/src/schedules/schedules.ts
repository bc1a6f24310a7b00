import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, data, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";
import { refetch } from "../api/refetch";

export type Schedule = Schemas["ScheduleOut"];
export type Trigger = Schemas["Trigger"];
export type Condition = Trigger["conditions"][number];
export type Build = Required<Omit<Schemas["BuildRequest"], "full">>;
export type Definition = Required<Schemas["ScheduleDefinition"]> & { build: Build };
export type Names = Record<string, string>;
/** A scope is what a new schedule starts from. */
export interface Scope {
  datasets: Names;
  branch: string;
  fallbacks: string[];
}

export const PAGE = 50;
export const UNNAMED = "Hidden or deleted";
export const STRATEGIES: Record<Build["strategy"], string> = {
  ancestors: "Full build (include upstream)",
  between: "Connecting build (the paths between them)",
  selected: "Single build (the targets only)",
};

export const refetchSchedules = () => refetch(["schedules"]);
export const pathOf = (id: string) => ({ params: { path: { id } } });

export function newCondition(kind: NonNullable<Condition["kind"]>): Condition {
  if (kind === "time") return { kind, cron: "0 9 * * *", zone: Intl.DateTimeFormat().resolvedOptions().timeZone };
  if (kind === "data") return { kind, datasets: [] };
  return kind === "logic" ? { kind } : { kind, schedule: "" };
}

export const newDefinition = ({ datasets, branch, fallbacks }: Scope): Definition => ({
  name: "",
  description: "",
  build: {
    datasets: Object.keys(datasets),
    strategy: "ancestors",
    excluded: [],
    branch,
    fallbacks,
    force: false,
    abort_on_failure: false,
    retries: 0,
    retry_wait_seconds: 60,
  },
  trigger: { mode: "any", conditions: [newCondition("time")] },
});

export const useSchedules = (query: { datasets?: string[]; search?: string; offset?: number }) =>
  useQuery({
    queryKey: ["schedules", "list", query],
    queryFn: live(() => api.GET("/api/schedules", { params: { query } })),
    placeholderData: keepPreviousData,
  });

export const useSchedule = (id: string) =>
  useQuery({
    queryKey: ["schedules", id],
    queryFn: live(() => api.GET("/api/schedules/{id}", pathOf(id))),
  });

/** Returns the datasets that the schedule takes in. Each run builds those that are then out of date. */
export function usePlan({ datasets, strategy, excluded, branch, fallbacks }: Schemas["BuildRequest"]) {
  const body = { datasets, strategy, excluded, branch, fallbacks };
  return useQuery({
    queryKey: ["schedule plan", body],
    queryFn: live(() => api.POST("/api/builds/plan", { body })),
    placeholderData: keepPreviousData,
    enabled: datasets.length > 0,
  });
}

export function save(definition: Definition, existing?: Schedule) {
  if (!existing) return data(api.POST("/api/schedules", { body: definition }));
  const body = { definition, version: existing.version };
  return data(api.PUT("/api/schedules/{id}", { ...pathOf(existing.id), body }));
}

/** Formats a time in the zone of the trigger's first time, so that the list reads like the rule. */
export function formatTime(time: string, trigger: Trigger) {
  const timeZone = trigger.conditions.find((condition) => "cron" in condition)?.zone;
  const day = { weekday: "short", day: "numeric", month: "short", year: "numeric" } as const;
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23", timeZoneName: "short" } as const;
  try {
    return new Date(time).toLocaleString(undefined, { ...day, ...clock, timeZone });
  } catch {
    // The browser is too old to know the zone.
    return new Date(time).toLocaleString(undefined, { ...day, ...clock });
  }
}
