import { expect, test } from "vitest";

import { toggled } from "./nodeSelection";

const NODES = [
  { id: "a", parents: [] },
  { id: "b", parents: ["a"] },
  { id: "c", parents: ["b"] },
  { id: "d", parents: ["a"] },
];

test("ticking a node ticks its ancestors", () => {
  expect(toggled(NODES, new Set(), "c")).toEqual(new Set("abc"));
});

test("clearing a node clears its descendants", () => {
  expect(toggled(NODES, new Set("abcd"), "b")).toEqual(new Set("ad"));
});
