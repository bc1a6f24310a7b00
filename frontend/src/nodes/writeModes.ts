import type { IconName } from "@blueprintjs/core";

import type { Schemas } from "../api/client";
import type { Node, WorkbookState } from "../workbook-state/types";
import { makerId, outputsOf } from "./outputs";

export type Write = Schemas["Write"];
export type Mode = NonNullable<Write["mode"]>;

export const MODES: Record<Mode, { label: string; icon: IconName; hint: string }> = {
  replace: { label: "Replace", icon: "refresh", hint: "The dataset holds the latest result." },
  append: { label: "Append", icon: "add-row-bottom", hint: "Each result is added to the rows that it has." },
  merge: { label: "Merge by key", icon: "key", hint: "A row replaces the one with its key, or else is added." },
};

export const ROWS = { all: "All rows", new: "New rows" };

export const modeOf = (write?: Write) => write?.mode ?? "replace";

export const describeWrite = (write?: Write) =>
  write?.mode === "merge" ? `Merge by ${write.key?.join(", ")}` : MODES[modeOf(write)].label;

export const takesNewRows = (node: Node) => node.inputs.some((edge) => edge.rows === "new");

/** Returns the nodes whose datasets this node's job writes. Its mode and its new rows count only if there are some. */
export function savedBy({ nodes }: WorkbookState, node: Node): Node[] {
  if (node.kind === "output") return [];
  return node.saved ? [node] : outputsOf(nodes, node.id);
}

export const isStored = (node: Node) => node.saved || node.kind === "import";

/** Says whether a node's dataset, or one that an unsaved node is computed from, gets rows appended. */
export function grows({ nodes, states }: WorkbookState, id: string): boolean {
  const reached = new Set([id]);
  for (const each of reached) {
    const node = nodes[each];
    if (states[each]?.dataset?.grows || (node.saved && modeOf(nodes[makerId(nodes, each)].write) === "append"))
      return true;
    if (!isStored(node)) for (const { source } of node.inputs) reached.add(source);
  }
  return false;
}

/** Returns an input whose earlier rows the node would append again at each run. */
export const repeatedInput = (state: WorkbookState, node: Node) =>
  modeOf(node.write) === "append" && !takesNewRows(node) && savedBy(state, node).length > 0
    ? node.inputs.find(({ source }) => grows(state, source))
    : undefined;
