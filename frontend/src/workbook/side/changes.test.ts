import { expect, test } from "vitest";

import type { Node } from "../../workbook-state/types";
import { describeChange } from "./changes";

const edge = (alias: string, type = "spark") => ({ source: alias, alias, type, typed: false });
const node = (fields: object) =>
  ({ id: "n", name: "clean", kind: "python", code: "a", description: "", inputs: [], x: 0, y: 0, ...fields }) as Node;

test("a change to inputs and saving is put in words", () => {
  const before = node({ inputs: [edge("a"), edge("b")], saved: false });
  const after = node({ inputs: [edge("a", "pandas"), edge("c")], saved: true });
  expect(describeChange({ before, after })).toMatchObject({
    facts: ["Input a is now of the type Pandas dataframe", "Input c added", "Input b removed", "Saved as a dataset"],
    texts: [],
    restorable: true,
  });
});

test("a write mode and a choice of rows are put in words", () => {
  const before = node({ inputs: [{ ...edge("a"), rows: "all" }], write: { mode: "replace", key: [] } });
  const after = node({ inputs: [{ ...edge("a"), rows: "new" }], write: { mode: "merge", key: ["id", "day"] } });
  expect(describeChange({ before, after }).facts).toEqual([
    "Input a now gives new rows",
    "Write mode changed to Merge by id, day",
  ]);
});

test("a move offers no restore, since a restored node stays where it is", () => {
  expect(describeChange({ before: node({}), after: node({ x: 5 }) })).toMatchObject({
    facts: ["Moved"],
    restorable: false,
  });
});

test("a deleted manual entry shows its rows, one a line", () => {
  const code = JSON.stringify({ columns: [{ name: "n", type: "int" }], rows: [["1"], [null]] });
  expect(describeChange({ before: node({ kind: "table", code }), after: null })).toMatchObject({
    facts: ["Deleted"],
    texts: [{ before: "n (int)\n1\nnull", after: "" }],
  });
});
