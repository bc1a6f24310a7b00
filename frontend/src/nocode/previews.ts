import { create } from "zustand";

import { api, data } from "../api/client";
import { until } from "../api/live";
import { getJob } from "../jobs/job";
import { resultVersion } from "../editor/tables";
import { logicOf, traitsOf } from "../nodes/kinds";
import { BLANK, newStep, type StepList, type Step, upTo } from "../nodes/steps/stepList";
import { fetchPage } from "../table/api";
import { showError } from "../ui/toast";
import { useSession, useWorkbook } from "../workbook-state/context";
import type { WorkbookSession } from "../workbook-state/session";
import { isActive, type Job, type Node, type WorkbookState } from "../workbook-state/types";
import { stepListNow } from "./useStepList";

export interface StepPreview {
  step: string;
  /** This list of steps was run. */
  stepList: StepList;
  inputs: string;
  job: Job;
  /** This was the node's own job at the time. Once the node has another, that result takes the preview's place. */
  ownJob?: string;
}

const usePreviews = create<Record<string, StepPreview | undefined>>(() => ({}));
const keyOf = (session: WorkbookSession, id: string) => `${session.id} ${session.branch} ${id}`;

export const inputsVersion = (state: WorkbookState, id: string) =>
  (state.nodes[id]?.inputs ?? [])
    .map((edge) => `${resultVersion(state, edge.source)} ${logicOf(state.nodes[edge.source])}`)
    .join();

export function useStepPreview(node: Node) {
  const session = useSession();
  const preview = usePreviews((previews) => previews[keyOf(session, node.id)]);
  const ownJob = useWorkbook((state) => state.states[node.id]?.job?.id);
  return traitsOf(node).hasSteps && preview?.ownJob === ownJob ? preview : undefined;
}

async function start(session: WorkbookSession, id: string, stepList: StepList) {
  await session.settleCode();
  return data(
    api.POST("/api/workbooks/{id}/steps/preview", { params: session.params, body: { id, step_list: stepList } }),
  );
}

function show(session: WorkbookSession, id: string, preview?: StepPreview) {
  const earlier = usePreviews.getState()[keyOf(session, id)];
  // A job that has finished is left as it is.
  if (earlier) void session.cancel([earlier.job.id]);
  usePreviews.setState({ [keyOf(session, id)]: preview });
}

export const closePreview = (session: WorkbookSession, id: string) => show(session, id);

export async function previewStep(session: WorkbookSession, id: string, step: string) {
  const stepList = upTo(stepListNow(session, id), step);
  try {
    const job = await start(session, id, stepList);
    show(session, id, {
      step,
      stepList,
      inputs: inputsVersion(session.state, id),
      job,
      ownJob: session.state.states[id]?.job?.id,
    });
  } catch (error) {
    showError(error);
  }
}

/** Returns the first of the values that reach a step in one column, in order. */
export async function valuesBefore(session: WorkbookSession, id: string, step: string, column: string) {
  const { source, steps } = upTo(stepListNow(session, id), step);
  const more = [
    { ...newStep("select", "values-1"), columns: [column] },
    { ...newStep("filter", "values-2"), conditions: [{ ...BLANK.condition, column, operator: "not_null" }] },
    newStep("deduplicate", "values-3"),
    { ...newStep("sort", "values-4"), order_by: [{ ...BLANK.order, column }] },
  ] as Step[];
  const started = await start(session, id, { source, steps: [...steps.slice(0, -1), ...more] });
  const job = await until(getJob(started.id), (job) => !isActive(job));
  if (!job.has_preview) throw new Error(job.failure?.message ?? job.label);
  const page = await fetchPage({ url: `/api/jobs/${job.id}/table`, sort: [], filters: [] }, { full: true });
  return { values: page.rows.flatMap(([cell]) => cell || []), isPartial: job.truncated };
}
