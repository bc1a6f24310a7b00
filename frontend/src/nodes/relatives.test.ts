import { expect, test } from "vitest";

import { neighbour, pathThrough } from "./relatives";

const node = (id: string, x: number, y: number, ...sources: string[]) => ({
  id,
  x,
  y,
  inputs: sources.map((source) => ({ source })),
});
const nodes = [node("a", 0, 0), node("b", 300, -200, "a"), node("c", 300, 50, "a"), node("d", 600, 0, "b", "c")];
const [a, b, c, d] = nodes;

test("a path goes through its node, and keeps to the way it had at a fork", () => {
  expect(pathThrough(nodes, c)).toEqual([a, c, d]);
  expect(pathThrough(nodes, d)).toEqual([a, b, d]);
  expect(pathThrough(nodes, d, ["a", "c", "d"])).toEqual([a, c, d]);
});

test("arrows follow edges sideways and columns up and down", () => {
  expect([neighbour(nodes, a, "right"), neighbour(nodes, d, "left"), neighbour(nodes, b, "down")]).toEqual([c, c, c]);
  expect(neighbour(nodes, a, "left")).toBeUndefined();
});
