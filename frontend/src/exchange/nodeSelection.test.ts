import { expect, test } from "vitest";

import { toggled } from "./nodeSelection";

const NODES = [
  { id: "a", parents: [], outputs: [] },
  { id: "b", parents: ["a"], outputs: [] },
  { id: "c", parents: ["b"], outputs: [] },
  { id: "d", parents: ["a"], outputs: [] },
];

test("ticking a node ticks its ancestors", () => {
  expect(toggled(NODES, new Set(), "c")).toEqual(new Set("abc"));
});

test("clearing a node clears its descendants", () => {
  expect(toggled(NODES, new Set("abcd"), "b")).toEqual(new Set("ad"));
});

test("a node and its outputs go together", () => {
  const nodes = NODES.map((node) => (node.id === "a" ? { ...node, outputs: ["b", "d"] } : node));
  expect(toggled(nodes, new Set(), "c")).toEqual(new Set("abcd"));
  expect(toggled(nodes, new Set("abcd"), "d")).toEqual(new Set());
});
