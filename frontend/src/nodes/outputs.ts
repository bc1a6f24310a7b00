import { useShallow } from "zustand/shallow";

import { heightWith, portTop } from "../canvas/layout";
import { useWorkbook } from "../workbook-state/context";
import { type Node, placedNodes, type WorkbookState } from "../workbook-state/types";
import { traitsOf } from "./kinds";

type Nodes = WorkbookState["nodes"];

const NONE: Node[] = [];
const byMaker = new WeakMap<Nodes, Map<string, Node[]>>();

/** Returns the id of the node whose job computes this one. That node's card also shows it. */
export const makerId = (nodes: Nodes, id: string) => (traitsOf(nodes[id]).isOutput ? nodes[id].inputs[0].source : id);
export const makerIds = (nodes: Nodes, ids: string[]) => [...new Set(ids.map((id) => makerId(nodes, id)))];

/** Returns a node's outputs, in the order of their names. */
export function outputsOf(nodes: Nodes, id: string): Node[] {
  if (!byMaker.has(nodes)) {
    const found = new Map<string, Node[]>();
    const outputs = Object.values(nodes).filter((node) => traitsOf(node).isOutput);
    for (const output of outputs.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true })))
      found.set(output.inputs[0].source, [...(found.get(output.inputs[0].source) ?? NONE), output]);
    byMaker.set(nodes, found);
  }
  return byMaker.get(nodes)!.get(id) ?? NONE;
}

export const useOutputs = (id: string) => useWorkbook(useShallow((state) => outputsOf(state.nodes, id)));
export const hasOutputs = (nodes: Nodes, id: string) => outputsOf(nodes, id).length > 0;

/** The maker's code returns the output under this name. */
export const keyOf = (output: Node) => output.returned_as ?? output.name;

export const withOutputs = (nodes: Nodes, ids: string[]) => [
  ...new Set(ids.flatMap((id) => [id, ...outputsOf(nodes, id).map((output) => output.id)])),
];

/** Returns what a child of these nodes reads, since a node with outputs is read only through them. */
export const tablesIn = (nodes: Nodes, ids: string[]) => withOutputs(nodes, ids).filter((id) => !hasOutputs(nodes, id));
export const readableNodes = (nodes: Nodes) => Object.values(nodes).filter(({ id }) => !hasOutputs(nodes, id));

export const readersOf = (nodes: Nodes, id: string) =>
  Object.values(nodes).filter((node) => !traitsOf(node).isOutput && node.inputs.some(({ source }) => source === id));

/** An output is always saved and its maker never is, so only other transforms have the choice. */
export const isSavable = (nodes: Nodes, id: string) =>
  !traitsOf(nodes[id]).isImport && !traitsOf(nodes[id]).isOutput && !hasOutputs(nodes, id);

/** Returns the cards that show these nodes, with edges from card to card. */
export const cardsOf = (state: WorkbookState, ids = state.order) =>
  placedNodes(state, makerIds(state.nodes, ids)).map((node) => ({
    ...node,
    height: heightWith(outputsOf(state.nodes, node.id).length),
    inputs: node.inputs.map((edge) => ({ ...edge, source: makerId(state.nodes, edge.source) })),
  }));

/** Returns every node where the user sees it, which for an output is its row on its maker's card. */
export const nodesAndPorts = (state: WorkbookState) =>
  placedNodes(state, makerIds(state.nodes, state.order)).flatMap((node) => [
    node,
    ...outputsOf(state.nodes, node.id).map((output, at) => ({ ...output, x: node.x, y: node.y + portTop(at) })),
  ]);
