import { expect, test } from "vitest";

import { rowsAdded } from "./job";

test("an output counts its own new rows, and its node those of all outputs", () => {
  const output = (dataset: string, rows_added: number) => ({ key: dataset, dataset, transaction: null, rows_added });
  const job = { rows_added: 2, outputs: [output("good", 2), output("rejects", 0)] };
  expect([rowsAdded(job, "rejects"), rowsAdded(job)]).toEqual([0, 2]);
});
