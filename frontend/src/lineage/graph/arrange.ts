import { boundsOf, layOut, type Positions, WIDTH } from "../../canvas/layout";
import type { LineageNode, Point, View } from "../state/view";

export type { Positions };
type Linked = Pick<LineageNode, "id" | "parents">;

export { WIDTH };
export const HEIGHT = 52;
const COLUMN = WIDTH + 80;
const ROW = 72;
// A workbook's cards are taller, so its layout is squeezed.
const SQUEEZE = 0.44;
// Dagre takes seconds beyond this many nodes and edges.
const DAGRE_LIMIT = 400;

export const frameOf = (points: Point[]) => boundsOf(points, HEIGHT);

/** Nodes that were placed by hand stay, and the others go beside them. With none, all are laid out. */
export function arrange(nodes: Linked[], pinned: View["nodes"]): Positions {
  if (nodes.some(({ id }) => pinned[id])) return around(nodes, pinned);
  if (!nodes.length || nodes.reduce((size, node) => size + 1 + node.parents.length, 0) > DAGRE_LIMIT)
    return inColumns(nodes);
  const laid = layOut(
    nodes.map(({ id, parents }) => ({ id, x: 0, y: 0, inputs: parents.map((source) => ({ source })) })),
  );
  return Object.fromEntries(Object.entries(laid).map(([id, { x, y }]) => [id, { x, y: Math.round(y * SQUEEZE) }]));
}

function childrenOf(nodes: Linked[]) {
  const children = new Map(nodes.map(({ id }) => [id, [] as Linked[]]));
  for (const node of nodes) for (const parent of node.parents) children.get(parent)!.push(node);
  return children;
}

/** Puts each node to the right of its last parent, and orders each column by its parents. */
function inColumns(nodes: Linked[]): Positions {
  const children = childrenOf(nodes);
  const waiting = new Map(nodes.map((node) => [node, node.parents.length]));
  const positions: Positions = {};
  const level = ({ parents }: Linked) =>
    parents.reduce((sum, id) => sum + (positions[id]?.y ?? 0), 0) / (parents.length || 1);
  for (let x = 0; waiting.size; x += COLUMN) {
    const ready = [...waiting].filter(([, count]) => count === 0).map(([node]) => node);
    // In a cycle nothing is ready.
    const column = (ready.length ? ready : [...waiting.keys()].slice(0, 1)).map((node) => ({ node, y: level(node) }));
    const middle = column.reduce((sum, { y }) => sum + y, 0) / column.length;
    for (const [row, { node }] of column.sort((a, b) => a.y - b.y).entries()) {
      positions[node.id] = { x, y: Math.round(middle + (row - (column.length - 1) / 2) * ROW) };
      waiting.delete(node);
      for (const child of children.get(node.id)!) if (waiting.has(child)) waiting.set(child, waiting.get(child)! - 1);
    }
  }
  return positions;
}

function around(nodes: Linked[], pinned: View["nodes"]): Positions {
  const children = childrenOf(nodes);
  const placed = new Map(nodes.flatMap(({ id }) => (pinned[id] ? [[id, pinned[id]] as const] : [])));
  const parents = new Map(nodes.map((node) => [node.id, node.parents]));
  const { x: left, y: top, height } = frameOf([...placed.values()]);

  function place(id: string, x: number, y: number) {
    if (placed.has(id)) return;
    const taken = [...placed.values()].filter((other) => Math.abs(other.x - x) < WIDTH).map((other) => other.y);
    for (const other of taken.sort((a, b) => a - b)) if (Math.abs(other - y) < ROW) y = other + ROW;
    placed.set(id, { x, y });
  }

  // A map's iterator also yields what is added meanwhile.
  let done = 0;
  for (const [id, { x, y }] of placed) {
    for (const parent of parents.get(id)!) place(parent, x - COLUMN, y);
    for (const child of children.get(id)!) place(child.id, x + COLUMN, y);
    const apart = ++done === placed.size && nodes.find((node) => !placed.has(node.id));
    if (apart) place(apart.id, left, top + height + ROW);
  }
  return Object.fromEntries(placed);
}
