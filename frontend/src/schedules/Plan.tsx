import { useEffect } from "react";

import type { Schemas } from "../api/client";
import { countOf } from "../ui/time";
import { errorMessage } from "../ui/toast";
import { type Names, usePlan } from "./schedules";

const NAMED = 12;

/** A highlighter shows on a graph what a schedule would build, with a note on each dataset. */
export type Highlighter = (notes: Names | null) => void;

export function Plan({ build, highlight }: { build: Schemas["BuildRequest"]; highlight?: Highlighter }) {
  const plan = usePlan(build);
  const entries = build.datasets.length > 0 && !plan.error ? plan.data : undefined;
  const targets = build.datasets;
  useEffect(() => {
    const chosen = new Set(targets);
    const noteOn = ({ dataset, status }: Schemas["PlanEntry"]) =>
      status === "blocked" ? "Can't build" : chosen.has(dataset) ? "Target" : "Will build";
    highlight?.(entries ? Object.fromEntries(entries.map((entry) => [entry.dataset, noteOn(entry)])) : null);
    return () => highlight?.(null);
  }, [highlight, entries, targets]);

  if (plan.error) return <div className="schedule-problem">{errorMessage(plan.error)}</div>;
  if (!entries) return null;
  const built = entries.filter((entry) => entry.status !== "blocked");
  const names = built.map((entry) => entry.name);
  const outside = build.force ? [] : built.filter((entry) => entry.reads_outside);
  return (
    <div className="muted">
      Builds {countOf(names.length, "dataset")} on {[build.branch, ...(build.fallbacks ?? [])].join(" → ")}
      {!build.force && ", when out of date"}: {names.slice(0, NAMED).join(", ")}
      {names.length > NAMED ? "…" : "."}
      {outside.length > 0 &&
        ` Each run asks the source of ${outside.length === 1 ? outside[0].name : countOf(outside.length, "dataset")} anew.`}
    </div>
  );
}
