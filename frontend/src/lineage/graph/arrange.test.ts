import { expect, test } from "vitest";

import { arrange, HEIGHT, type Positions, WIDTH } from "./arrange";

const pipeline = (count: number) =>
  Array.from({ length: count }, (_, at) => ({
    id: `d${at}`,
    parents: at % 11 ? [...new Set([Math.floor(at / 2), 7919 % at])].map((n) => `d${n}`) : [],
  }));

function overlaps(positions: Positions) {
  const points = Object.values(positions);
  return points.filter((a, at) =>
    points.slice(0, at).some((b) => Math.abs(a.x - b.x) < WIDTH && Math.abs(a.y - b.y) < HEIGHT),
  );
}

test.each([1, 40, 2000])("%i nodes lie right of their parents, and on no other node", (count) => {
  const nodes = pipeline(count);
  const positions = arrange(nodes, {});
  expect(nodes.filter(({ id, parents }) => parents.some((parent) => positions[parent].x >= positions[id].x))).toEqual(
    [],
  );
  expect(overlaps(positions)).toEqual([]);
});

test("new nodes leave those placed by hand where they are", () => {
  const pinned = { d3: { x: 5, y: 7 }, d20: { x: 300, y: 20 } };
  const positions = arrange([...pipeline(60), { id: "apart", parents: [] }], { ...pinned, d4: null });
  expect(Object.keys(positions)).toHaveLength(61);
  expect(positions).toMatchObject(pinned);
  expect(overlaps(positions)).toEqual([]);
});

test.each([3, 600])("a cycle of %i is laid out", (count) => {
  const ring = Array.from({ length: count }, (_, at) => ({ id: `d${at}`, parents: [`d${(at + 1) % count}`] }));
  const positions = arrange(ring, {});
  expect(Object.keys(positions)).toHaveLength(count);
  expect(overlaps(positions)).toEqual([]);
});
