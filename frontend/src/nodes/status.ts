import type { IconName } from "@blueprintjs/core";

import { describeProgress } from "../jobs/progress";
import { formatDuration, fullTime, relativeTime } from "../ui/time";
import { draftKey, isActive, type Node, type NodeState, storedText, type WorkbookState } from "../workbook-state/types";
import { absenceOf } from "./absence";
import { traitsOf } from "./kinds";

export interface Status {
  name:
    | "loading"
    | "unbound"
    | "hidden"
    | "new"
    | "queued"
    | "running"
    | "failed"
    | "stopped"
    | "stale"
    | "current"
    | "outside";
  icon: IconName;
  text: string;
  /** The detail gives the reason for the status, or more about it. */
  detail?: string;
  /** This is the share of the job's work that is done, from 0 to 1. */
  progress?: number;
}

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const CALENDAR = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const CODE_CHANGED = "Its code has changed.";

function shortTime(time: string) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return (isToday ? CLOCK : CALENDAR).format(date);
}

/** Typed code counts at once, before the server has seen it. */
export function isBeingEdited(state: WorkbookState, id: string) {
  const draft = state.drafts[draftKey(id, "code")] ?? state.drafts[draftKey(id, "recipe")];
  return draft !== undefined && draft.text !== storedText(state, id, draft.field);
}

/** Nobody knows whether outside data has changed, so the status says only when it was read. */
function outsideStatus({ reads_outside, read_at }: NodeState, now: number, prefix = ""): Status | undefined {
  if (!reads_outside || !read_at) return undefined;
  const text = `${prefix}Read outside data ${relativeTime(read_at, now)}`;
  return {
    name: "outside",
    icon: "globe-network",
    text,
    detail: `Read ${fullTime(read_at)}. Every build reads it again.`,
  };
}

export function statusOf(
  node: Node | undefined,
  state: NodeState | undefined,
  edited: boolean,
  now = Date.now(),
): Status {
  if (!node || !state) return { name: "loading", icon: "blank", text: "" };
  const { job, dataset } = state;
  const updated = dataset?.updated_at ? `Updated ${shortTime(dataset.updated_at)}` : undefined;

  if (traitsOf(node).isImport) {
    if (!node.dataset)
      return { name: "unbound", icon: "unlink", text: "No dataset", detail: "Choose the dataset that it stands for." };
    if (!dataset) return { name: "hidden", ...absenceOf(state) };
    const pinned = node.branch ? `Pinned to ${node.branch} · ` : "";
    if (state.stale.length)
      return { name: "stale", icon: "outdated", text: `${pinned}Stale`, detail: state.stale.join(" ") };
    const outside = outsideStatus(state, now, pinned);
    if (outside) return outside;
    return updated
      ? { name: "current", icon: "tick", text: pinned + updated, detail: `Read from the branch ${dataset.branch}.` }
      : { name: "new", icon: "circle", text: `${pinned}No data` };
  }

  if (job && isActive(job)) {
    const text = job.canceling ? "Canceling" : job.label;
    if (job.status === "queued") return { name: "queued", icon: "time", text };
    if (!job.tasks_total || job.canceling) return { name: "running", icon: "refresh", text };
    const tasks = `${text} · ${describeProgress(job)}`;
    return { name: "running", icon: "refresh", text: tasks, progress: job.tasks_done / job.tasks_total };
  }

  // A build may have written the dataset since the last run here.
  const superseded = Date.parse(dataset?.updated_at ?? "") > Date.parse(job?.finished_at ?? "");
  if (job && !superseded && job.status !== "succeeded" && job.status !== "skipped") {
    const detail = job.failure?.message;
    if (job.status !== "failed") return { name: "stopped", icon: "disable", text: job.label, detail };
    return {
      name: "failed",
      icon: "error",
      text: state.job_is_old || edited ? "Failed, edited since" : "Failed",
      detail,
    };
  }
  if (!state.has_result) return { name: "new", icon: "circle", text: "Not run yet" };
  if (state.stale.length || edited)
    return { name: "stale", icon: "outdated", text: "Stale", detail: state.stale.join(" ") || CODE_CHANGED };
  const outside = outsideStatus(state, now);
  if (outside) return outside;
  if (
    job?.status === "skipped" &&
    job.interactive &&
    job.outputs.some((it) => it.transaction === dataset?.transaction || !dataset)
  )
    return { name: "current", icon: "tick", text: job.label, detail: "It is up to date." };
  if (superseded || !job?.started_at || !job.finished_at)
    return { name: "current", icon: "tick", text: updated ?? "Up to date" };
  const took = formatDuration(Date.parse(job.finished_at) - Date.parse(job.started_at));
  return { name: "current", icon: "tick", text: `Ran in ${took}`, detail: `Finished ${fullTime(job.finished_at)}.` };
}
