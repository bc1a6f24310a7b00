import { describe, expect, test } from "vitest";

import { fitted, panned, revealing } from "./framing";
import { boundsOf, HEIGHT, heightWith, layOut, layOutByGroup, type Placed, WIDTH } from "./layout";

function randomGraph(seed: number): Placed[] {
  const below = (limit: number) => (seed = (seed * 48271) % 2147483647) % limit;
  return Array.from({ length: 2 + below(25) }, (_, index) => ({
    id: `n${index}`,
    x: below(1500) - 500,
    y: below(1500) - 500,
    height: heightWith(below(10)),
    group: ["a", "b", null][below(3)],
    inputs: Array.from({ length: index && below(3) }, () => ({ source: `n${below(index)}` })),
  }));
}

type Spot = { x: number; y: number; height?: number };
const overlap = (a: Spot, b: Spot) =>
  a !== b && Math.abs(a.x - b.x) < WIDTH && a.y < b.y + b.height! && b.y < a.y + a.height!;
const moved = (nodes: Placed[], places: Record<string, Spot>) => nodes.map((node) => ({ ...node, ...places[node.id] }));
const collisions = (some: Spot[], others = some) => some.filter((a) => others.some((b) => overlap(a, b)));

test("every layout keeps nodes apart and edges pointing right", () => {
  for (let seed = 1; seed <= 40; seed++) {
    const nodes = randomGraph(seed);
    for (const places of [layOut(nodes), layOutByGroup(nodes, ["a", "b"])]) {
      expect(Object.keys(places)).toHaveLength(nodes.length);
      expect(collisions(moved(nodes, places))).toEqual([]);
      for (const { id, inputs } of nodes)
        for (const { source } of inputs) expect(places[id].x).toBeGreaterThan(places[source].x + WIDTH);
    }
  }
});

test("laying out a selection moves no other node and lands on none", () => {
  for (let seed = 1; seed <= 100; seed++) {
    const nodes = randomGraph(seed);
    const [chosen, others] = [nodes.filter((_, index) => index % 2), nodes.filter((_, index) => !(index % 2))];
    const places = layOut(chosen, others);
    expect(Object.keys(places)).toEqual(chosen.map((node) => node.id));
    const laidOut = moved(chosen, places);
    expect(collisions(laidOut, [...others, ...laidOut])).toEqual([]);
  }
});

test("laying out twice changes nothing", () => {
  const nodes = randomGraph(7);
  const once = layOut(nodes);
  expect(layOut(moved(nodes, once))).toEqual(once);
});

describe("framing", () => {
  const size = { width: 1000, height: 400 };
  const view = { x: 0, y: 0, zoom: 1 };

  test("a node in sight leaves the view alone", () => {
    expect(revealing(boundsOf([{ x: 100, y: 100 }]), size, view)).toEqual(view);
  });

  test("a node out of sight is panned to the nearest edge", () => {
    expect(panned(boundsOf([{ x: 100, y: 1000 }]), size, view)).toEqual({ x: 0, y: 400 - 36 - 1000 - HEIGHT, zoom: 1 });
  });

  test("a node too small to read is zoomed to, but never magnified", () => {
    const bounds = boundsOf([{ x: 0, y: 0 }]);
    expect(revealing(bounds, size, { ...view, zoom: 0.1 }).zoom).toBe(0.85);
    expect(fitted(bounds, size).zoom).toBe(1);
  });
});
