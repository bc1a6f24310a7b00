import { expect, test } from "vitest";

import type { Job, Node, NodeState } from "../workbook-state/types";
import { bestTab, resultOf } from "./result";

const node = { kind: "python", saved: false, dataset: null, chart: null, shows_plot: true } as Node;
const ran = (fields: Partial<Job>) =>
  ({ id: "j", status: "succeeded", readable: true, returned: "nothing", plots: [], ...fields }) as Job;
const state = (job: Job, dataset: NodeState["dataset"] = null) => ({ job, dataset, has_result: true }) as NodeState;

test("a saved node shows its dataset and never an earlier preview", () => {
  const job = ran({ returned: "table", has_preview: true, truncated: true });
  const saved = { ...node, saved: true };
  expect(resultOf(node, state(job))).toEqual({ kind: "table", url: "/api/jobs/j/table", isSample: true });
  expect(resultOf(saved, state(job, { id: "d", name: "d" })).kind).toBe("none");
  expect(resultOf(saved, state(job)).kind).toBe("hidden");
});

test("a result that the user may not read is not taken for an empty one", () => {
  expect(resultOf(node, state(ran({ readable: false }))).kind).toBe("hidden");
});

test("the tab follows what the run made", () => {
  const tab = (job: Job) => bestTab(node, resultOf(node, state(job)), job, true);
  expect(tab(ran({}))).toBe("logs");
  expect(tab(ran({ plots: ["png"] }))).toBe("visualizations");
  expect(tab(ran({ returned: "table", has_preview: true }))).toBe("preview");
  expect(tab(ran({ status: "failed", plots: ["png"] }))).toBe("preview");
});
