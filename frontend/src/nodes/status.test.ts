import { expect, test } from "vitest";

import type { Job, Node, NodeState } from "../workbook-state/types";
import { statusOf } from "./status";

const python = { kind: "python" } as Node;
const ran = { status: "succeeded", started_at: "2024-01-01T10:00:00Z", finished_at: "2024-01-01T10:00:02Z" } as Job;
const state = (job: Partial<Job> | null, rest: Partial<NodeState> = {}): NodeState => ({
  job: job && { ...ran, ...job },
  job_is_old: false,
  dataset: null,
  has_result: true,
  stale: [],
  ...rest,
});

test("a result is stale from the first keystroke, and says why", () => {
  expect(statusOf(python, state({}), false)).toMatchObject({ name: "current", text: "Ran in 2.0 s" });
  expect(statusOf(python, state({}), true)).toMatchObject({ name: "stale", detail: "Its code has changed." });
  expect(statusOf(python, state({}, { stale: ["New data."] }), false)).toMatchObject({
    name: "stale",
    detail: "New data.",
  });
});

test("a waiting job says what for, and a running one how far it is", () => {
  const label = "Queueing in Code Workbook";
  expect(statusOf(python, state({ status: "queued", label }), false).text).toBe(label);
  expect(statusOf(python, state({ status: "running", tasks_done: 1, tasks_total: 4 }), false).progress).toBe(0.25);
  const counting = (tasks_total: number) => state({ status: "running", label: "Running", tasks_done: 3, tasks_total });
  expect(statusOf(python, counting(4), false).text).toBe("Running · 3/4 tasks");
  expect(statusOf(python, counting(100), false).text).toBe("Running · 3%");
});

test("a failure shows over older data, but not over a later build", () => {
  const written = (updated_at: string) => state({ status: "failed" }, { dataset: { id: "d", name: "d", updated_at } });
  expect(statusOf(python, written("2024-01-01T09:00:00Z"), false).name).toBe("failed");
  expect(statusOf(python, written("2024-01-01T11:00:00Z"), false).name).toBe("current");
});

test("a result from outside says when it was read, unless it is stale", () => {
  const outside = { reads_outside: true, read_at: "2024-01-01T10:00:00Z" };
  const now = Date.parse("2024-01-01T12:30:00Z");
  expect(statusOf(python, state({}, outside), false, now).text).toBe("Read outside data 2 h ago");
  expect(statusOf(python, state({}, outside), true, now).name).toBe("stale");
});

test("an import tells a placeholder from a dataset that can't be viewed", () => {
  expect(statusOf({ kind: "import", dataset: null } as Node, state(null), false).name).toBe("unbound");
  expect(statusOf({ kind: "import", dataset: "d" } as Node, state(null), false).name).toBe("hidden");
});
