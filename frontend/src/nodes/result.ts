import { isActive, type Job, type Node, type NodeState } from "../workbook-state/types";
import { traitsOf } from "./kinds";

export type ResultTab = "preview" | "visualizations" | "checks" | "logs" | "job";

export type Table = { kind: "table"; url: string; isSample: boolean };

/** A result is what a node has to show. */
export type Result =
  | Table
  | { kind: "files"; transaction: string }
  | { kind: "object"; job: Job }
  | { kind: "nothing" | "hidden" | "none" };

export function resultOf(
  node: Pick<Node, "kind" | "saved" | "dataset">,
  { job, dataset, has_result }: NodeState,
): Result {
  if (node.saved || traitsOf(node).isImport) {
    if (!dataset) return { kind: (traitsOf(node).isImport ? node.dataset : has_result) ? "hidden" : "none" };
    const { transaction, column_count } = dataset;
    if (!transaction) return { kind: "none" };
    if (column_count) return { kind: "table", url: `/api/transactions/${transaction}/table`, isSample: false };
    return job?.transaction === transaction && job.status === "succeeded" && job.returned === "nothing"
      ? { kind: "nothing" }
      : { kind: "files", transaction };
  }
  if (!job || isActive(job)) return { kind: "none" };
  if (!job.readable) return { kind: "hidden" };
  if (job.status !== "succeeded") return { kind: "none" };
  if (job.has_preview) return { kind: "table", url: `/api/jobs/${job.id}/table`, isSample: job.truncated };
  // The node was saved when it ran, and so made no preview.
  if (["table", "tables", "files"].includes(job.returned)) return { kind: "none" };
  return job.returned === "object" ? { kind: "object", job } : { kind: "nothing" };
}

/** Returns the tab that shows most of a result. */
export function bestTab(
  node: Pick<Node, "chart" | "shows_plot">,
  result: Result,
  job: Job | null,
  hasPrinted: boolean,
): ResultTab {
  if (job?.status === "failed") return "preview";
  const hasChart = result.kind === "table" && Boolean(node.chart);
  if ((job?.plots.length || hasChart) && (node.shows_plot || result.kind !== "table")) return "visualizations";
  return result.kind === "nothing" && hasPrinted ? "logs" : "preview";
}
