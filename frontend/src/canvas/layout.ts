import { Graph, layout } from "@dagrejs/dagre";

import type { Schemas } from "../api/client";

export type Point = Schemas["Point"];
export type Positions = Record<string, Point>;

// The server places new nodes by the same measures.
export const WIDTH = 232;
export const HEIGHT = 132;
const COLUMN = 312;
const ROW = 164;
const GAP = 12;

export interface Placed extends Point {
  id: string;
  inputs: { source: string }[];
  group?: string | null;
}

export function boundsOf(points: Point[], cardHeight = HEIGHT) {
  const [xs, ys] = [points.map((point) => point.x), points.map((point) => point.y)];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) + WIDTH - x, height: Math.max(...ys) + cardHeight - y };
}

/** Lays the nodes out left to right, where they are now, and as far down as it takes to land on none of `fixed`. */
export function layOut(nodes: Placed[], fixed: Point[] = []): Positions {
  const arranged = shifted(ranked(nodes), boundsOf(nodes));
  const drop = freeDrop(arranged, fixed);
  return positionsOf(arranged.map((node) => ({ ...node, y: node.y + drop })));
}

/** Gives each colour group a band, and the rest another. Columns are shared, so edges still run left to right. */
export function layOutByGroup(nodes: Placed[], groups: string[]): Positions {
  const arranged = ranked(nodes).sort((a, b) => a.y - b.y);
  const banded: Placed[] = [];
  let top = 0;
  for (const group of [...groups, null]) {
    const filled = new Map<number, number>();
    for (const node of arranged.filter((node) => (node.group ?? null) === group)) {
      const row = filled.get(node.x) ?? 0;
      filled.set(node.x, row + 1);
      banded.push({ ...node, y: top + row * ROW });
    }
    if (filled.size) top += Math.max(...filled.values()) * ROW + ROW / 2;
  }
  return positionsOf(shifted(banded, boundsOf(nodes)));
}

function ranked(nodes: Placed[]): Placed[] {
  const graph = new Graph().setGraph({ rankdir: "LR", ranksep: COLUMN - WIDTH, nodesep: ROW - HEIGHT });
  // Dagre keeps nodes in plain objects, where an id such as "constructor" would not be safe.
  const keys = new Map(nodes.map((node, index) => [node.id, `n${index}`]));
  for (const key of keys.values()) graph.setNode(key, { width: WIDTH, height: HEIGHT });
  for (const { id, inputs } of nodes)
    for (const { source } of inputs) if (keys.has(source)) graph.setEdge(keys.get(source)!, keys.get(id)!, {});
  layout(graph);
  return nodes.map((node) => {
    const { x, y } = graph.node(keys.get(node.id)!);
    return { ...node, x: Math.round(x), y: Math.round(y) };
  });
}

function shifted(nodes: Placed[], corner: Point): Placed[] {
  const { x, y } = boundsOf(nodes);
  return nodes.map((node) => ({ ...node, x: node.x - x + corner.x, y: node.y - y + corner.y }));
}

function freeDrop(moving: Point[], fixed: Point[]): number {
  const blocked = moving.flatMap((a) => fixed.filter((b) => Math.abs(a.x - b.x) < WIDTH + GAP).map((b) => b.y - a.y));
  let drop = 0;
  for (const offset of blocked.sort((a, b) => a - b)) if (Math.abs(offset - drop) < HEIGHT + GAP) drop = offset + ROW;
  return drop;
}

export const positionsOf = (nodes: (Point & { id: string })[]): Positions =>
  Object.fromEntries(nodes.map(({ id, x, y }) => [id, { x: Math.round(x), y: Math.round(y) }]));
