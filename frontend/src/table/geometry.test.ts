import { expect, test } from "vitest";

import { cycleSort } from "./columns";
import { edgesOf, moved, reveal, visibleColumns } from "./geometry";

test("only the columns that touch the viewport are visible", () => {
  const edges = edgesOf([100, 50, 200, 100]);
  expect(visibleColumns(edges, 100, 50)).toEqual({ start: 1, end: 2 });
  expect(visibleColumns(edges, 99, 52)).toEqual({ start: 0, end: 3 });
  expect(visibleColumns(edges, 0, 9000)).toEqual({ start: 0, end: 4 });
});

test("revealing scrolls no further than needed, and prefers the start of what does not fit", () => {
  expect(reveal(100, 50, { start: 110, end: 120 })).toBe(100);
  expect(reveal(100, 50, { start: 160, end: 170 })).toBe(120);
  expect(reveal(100, 50, { start: 160, end: 400 })).toBe(160);
});

test("the cursor stays inside the table", () => {
  const last = { row: 9, column: 3 };
  expect(moved({ row: 8, column: 1 }, "PageDown", false, 5, last)).toEqual({ row: 9, column: 1 });
  expect(moved({ row: 8, column: 1 }, "Home", true, 5, last)).toEqual({ row: 0, column: 0 });
  expect(moved(last, "x", false, 5, last)).toBeUndefined();
});

test("an added sort key cycles in place", () => {
  const [first, second] = [0, 1].map((column) => ({ column, descending: false }));
  const flipped = cycleSort([first!, second!], 0, true);
  expect(flipped).toEqual([{ column: 0, descending: true }, second]);
  expect(cycleSort(flipped, 0, true)).toEqual([second]);
  expect(cycleSort(flipped, 1, false)).toEqual([{ column: 1, descending: true }]);
});
