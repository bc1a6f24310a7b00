import { Graph, layout } from "@dagrejs/dagre";

import type { Schemas } from "../api/client";

export type Point = Schemas["Point"];
export type Positions = Record<string, Point>;

// The server places new nodes by the same measures.
export const WIDTH = 232;
export const HEIGHT = 132;
const COLUMN = 312;
export const ROW = 164;
const GAP = 12;
/** An output is a row of this height on its maker's card, which grows beyond four. */
export const PORT = 20;
const PORTS_THAT_FIT = 4;
const FIRST_PORT_TOP = 29;

export const heightWith = (ports: number) => HEIGHT + PORT * Math.max(0, ports - PORTS_THAT_FIT);
export const portTop = (at: number) => FIRST_PORT_TOP + at * PORT;

type Box = Point & { height?: number };
const heightOf = (box: Box) => box.height ?? HEIGHT;

export interface Placed extends Box {
  id: string;
  inputs: { source: string }[];
  group?: string | null;
}

export function boundsOf(points: Box[], cardHeight = HEIGHT) {
  const [xs, ys] = [points.map((point) => point.x), points.map((point) => point.y)];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  const bottom = Math.max(...points.map((point) => point.y + (point.height ?? cardHeight)));
  return { x, y, width: Math.max(...xs) + WIDTH - x, height: bottom - y };
}

/** Lays the nodes out left to right, where they are now, and as far down as it takes to land on none of `fixed`. */
export function layOut(nodes: Placed[], fixed: Box[] = []): Positions {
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
      const used = filled.get(node.x) ?? 0;
      filled.set(node.x, used + heightOf(node) + ROW - HEIGHT);
      banded.push({ ...node, y: top + used });
    }
    if (filled.size) top += Math.max(...filled.values()) + ROW / 2;
  }
  return positionsOf(shifted(banded, boundsOf(nodes)));
}

function ranked(nodes: Placed[]): Placed[] {
  const graph = new Graph().setGraph({ rankdir: "LR", ranksep: COLUMN - WIDTH, nodesep: ROW - HEIGHT });
  // Dagre keeps nodes in plain objects, where an id such as "constructor" would not be safe.
  const keys = new Map(nodes.map((node, index) => [node.id, `n${index}`]));
  for (const node of nodes) graph.setNode(keys.get(node.id)!, { width: WIDTH, height: heightOf(node) });
  for (const { id, inputs } of nodes)
    for (const { source } of inputs) if (keys.has(source)) graph.setEdge(keys.get(source)!, keys.get(id)!, {});
  layout(graph);
  return nodes.map((node) => {
    const { x, y } = graph.node(keys.get(node.id)!);
    return { ...node, x: Math.round(x), y: Math.round(y - heightOf(node) / 2) };
  });
}

function shifted(nodes: Placed[], corner: Point): Placed[] {
  const { x, y } = boundsOf(nodes);
  return nodes.map((node) => ({ ...node, x: node.x - x + corner.x, y: node.y - y + corner.y }));
}

function freeDrop(moving: Box[], fixed: Box[]): number {
  const blocked = moving.flatMap((a) =>
    fixed
      .filter((b) => Math.abs(a.x - b.x) < WIDTH + GAP)
      .map((b) => [b.y - a.y - heightOf(a), b.y - a.y + heightOf(b)]),
  );
  let drop = 0;
  for (const [start, end] of blocked.sort(([a], [b]) => a - b))
    if (start - GAP < drop && drop < end + GAP) drop = end + ROW - HEIGHT;
  return drop;
}

export const positionsOf = (nodes: (Point & { id: string })[]): Positions =>
  Object.fromEntries(nodes.map(({ id, x, y }) => [id, { x: Math.round(x), y: Math.round(y) }]));
