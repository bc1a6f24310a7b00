import { expect, test } from "vitest";

import { shownCell, storedCell, testLines } from "./testText";

test("every cell comes back from the grid as it was", () => {
  const cells = [null, "", '"', '""', '"""', '""""', "a"];
  expect(cells.map(shownCell).map(storedCell)).toEqual(cells);
  expect(cells.map(shownCell)).not.toContain("");
});

test("a reviewer can tell null from text", () => {
  const expected = { "": { columns: ["a", "b", "c"], rows: [[null, "null", ""]] } };
  expect(testLines([{ name: "t", inputs: {}, expected }])).toContain('null | "null" | ""');
});
