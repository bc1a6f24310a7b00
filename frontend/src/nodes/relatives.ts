import type { Placed } from "../canvas/layout";
import type { Node, WorkbookState } from "../workbook-state/types";
import { hasOutputs } from "./outputs";

export type Direction = "left" | "right" | "up" | "down";

export const parentsOf = <T extends Placed>(nodes: T[], node: Placed) =>
  node.inputs.flatMap(({ source }) => nodes.find((other) => other.id === source) ?? []);

export const childrenOf = <T extends Placed>(nodes: T[], node: Placed) =>
  nodes.filter((other) => other.inputs.some(({ source }) => source === node.id));

/** Finds where an arrow key leads: left and right along edges, up and down to whatever lies nearest. */
export function neighbour(nodes: Placed[], from: Placed, direction: Direction): Placed | undefined {
  const candidates = {
    left: () => parentsOf(nodes, from),
    right: () => childrenOf(nodes, from),
    up: () => nodes.filter((node) => node.y < from.y),
    down: () => nodes.filter((node) => node.y > from.y),
  }[direction]();
  const sideways = direction === "up" || direction === "down" ? 3 : 1;
  const distance = (node: Placed) => Math.abs(node.x - from.x) * sideways + Math.abs(node.y - from.y);
  return candidates.sort((a, b) => distance(a) - distance(b))[0];
}

/** Returns a chain from a source through the node to a leaf. At a fork it takes `preferred`, or the first way. */
export function pathThrough<T extends Placed>(nodes: T[], node: T, preferred: string[] = []): T[] {
  const choose = (ways: T[]) => ways.find((way) => preferred.includes(way.id)) ?? ways.at(0);
  const path = [node];
  for (let step; (step = choose(parentsOf(nodes, path[0])));) path.unshift(step);
  for (let step; (step = choose(childrenOf(nodes, path.at(-1)!)));) path.push(step);
  return path;
}

/** Returns the nodes that this one does not read yet, and could without making a cycle. */
export function possibleInputs({ order, nodes }: WorkbookState, node: Node) {
  const below = new Set([node.id]);
  for (const id of order) if (nodes[id].inputs.some((edge) => below.has(edge.source))) below.add(id);
  return order.filter(
    (id) => !below.has(id) && !hasOutputs(nodes, id) && node.inputs.every((edge) => edge.source !== id),
  );
}
