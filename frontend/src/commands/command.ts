import type { IconName } from "@blueprintjs/core";

import type { WorkbookSession } from "../workbook-state/session";
import { mayTryEdit, type Node, type Point, type WorkbookState } from "../workbook-state/types";

/** A target is what a command acts on. */
export interface Target {
  session: WorkbookSession;
  state: WorkbookState;
  /** These are the selected nodes, or the nodes whose menu is open. */
  ids: string[];
  nodes: Node[];
  /** The command was asked for at this point on the canvas. */
  at?: Point;
}

export interface Command {
  label: string;
  /** This gives words that fit the moment better than `label`, for menus and the palette. */
  wording?: (target: Target) => string;
  icon: IconName;
  /** The first key is the one that is shown. */
  keys?: string[];
  /** The keys work only on the graph unless this says more, since editors and tables have their own use for them. */
  reach?: "everywhere" | "outside text";
  needs?: "edit" | "run";
  when?: (target: Target) => unknown;
  run: (target: Target) => unknown;
}

export function targetOf(session: WorkbookSession, ids = session.state.selection, at?: Point): Target {
  const { state } = session;
  const nodes = ids.flatMap((id) => state.nodes[id] ?? []);
  return { session, state, ids: nodes.map((node) => node.id), nodes, at };
}

export const refusalOf = ({ needs }: Command, { state }: Target) =>
  (needs && !(needs === "edit" && mayTryEdit(state)) && state.info?.[`cannot_${needs}`]) || undefined;

export const isEnabled = (command: Command, target: Target) =>
  !refusalOf(command, target) && Boolean(command.when?.(target) ?? !command.when);

export function whyNotOf(command: Command, target: Target): string | undefined {
  if (isEnabled(command, target)) return;
  if (command.when === anyNode && !anyNode(target)) return "The workbook has no nodes yet.";
  if (command.when === some && !some(target)) return "Select a node first.";
  return refusalOf(command, target) ?? "There is nothing here that this applies to.";
}

export const wordsOf = (command: Command, target: Target) => command.wording?.(target) ?? command.label;

export const some = ({ ids }: Target) => ids.length > 0;
export const one = ({ ids }: Target) => ids.length === 1;
export const anyNode = ({ state }: Target) => state.order.length > 0;
