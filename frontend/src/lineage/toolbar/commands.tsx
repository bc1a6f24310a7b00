import { type IconName } from "@blueprintjs/core";
import type { KeyboardEvent } from "react";

import { GuardedButton, type WhyNot, GuardedItem } from "../../ui/GuardedButton";
import {
  type Explorer,
  type ExplorerState,
  type Reach,
  selectedNodes,
  useExplorer,
  useLineage,
} from "../state/explorer";

interface Command {
  label: string;
  icon: IconName;
  key?: string;
  whyNot: (state: ExplorerState) => WhyNot;
  run: (explorer: Explorer) => unknown;
}

const empty = (state: ExplorerState) => !state.graph.nodes.length && "The graph is empty.";
const readOnly = (state: ExplorerState) => state.readOnly && "You can't change this graph. Explore a copy.";
const cannotSelect = (state: ExplorerState) => empty(state) || (state.locked && "The selection is locked.");
const tooFew = ({ selection }: ExplorerState, least = 1) =>
  selection.length < least && `Select ${least > 1 ? `at least ${least} nodes` : "a node"} first.`;

const expansion = (label: string, icon: IconName, reach: Reach, key?: string, least = 1): Command => ({
  label,
  icon,
  key,
  whyNot: (state) => readOnly(state) || tooFew(state, least),
  run: (explorer) => explorer.expand(explorer.state.selection, reach),
});

const COMMANDS = {
  parents: expansion("Add parents", "chevron-left", "parents", "<"),
  ancestors: expansion("Add all ancestors", "double-chevron-left", "ancestors", "["),
  children: expansion("Add children", "chevron-right", "children", ">"),
  descendants: expansion("Add all descendants", "double-chevron-right", "descendants", "]"),
  between: expansion("Add all in between", "arrows-horizontal", "between", undefined, 2),
  selectAll: {
    label: "Select all",
    icon: "multi-select",
    key: "A",
    whyNot: cannotSelect,
    run: (explorer) => explorer.select(explorer.ids),
  },
  selectParents: {
    label: "Select parents",
    icon: "arrow-left",
    key: "P",
    whyNot: (state) => cannotSelect(state) || tooFew(state),
    run(explorer) {
      explorer.select(selectedNodes(explorer.state).flatMap((node) => [node.id, ...node.parents]));
    },
  },
  selectChildren: {
    label: "Select children",
    icon: "arrow-right",
    key: "C",
    whyNot: (state) => cannotSelect(state) || tooFew(state),
    run(explorer) {
      const chosen = new Set(explorer.state.selection);
      const children = explorer.state.graph.nodes.filter((node) => node.parents.some((id) => chosen.has(id)));
      explorer.select([...chosen, ...children.map((node) => node.id)]);
    },
  },
  invert: {
    label: "Invert selection",
    icon: "exchange",
    key: "I",
    whyNot: cannotSelect,
    run(explorer) {
      const chosen = new Set(explorer.state.selection);
      explorer.select(explorer.ids.filter((id) => !chosen.has(id)));
    },
  },
  clear: {
    label: "Clear selection",
    icon: "cross",
    key: "Escape",
    whyNot: (state) => cannotSelect(state) || tooFew(state),
    run: (explorer) => explorer.select([]),
  },
  remove: {
    label: "Remove",
    icon: "remove",
    key: "Delete",
    whyNot: (state) => readOnly(state) || cannotSelect(state) || tooFew(state),
    run: (explorer) => explorer.remove(explorer.state.selection),
  },
  layOut: {
    label: "Layout",
    icon: "layout-hierarchy",
    key: "L",
    whyNot: (state) => readOnly(state) || empty(state),
    run: (explorer) => explorer.layOut(),
  },
  fit: {
    label: "Fit",
    icon: "zoom-to-fit",
    key: "F",
    whyNot: empty,
    run: (explorer) => explorer.frame(explorer.ids),
  },
} satisfies Record<string, Command>;

type Name = keyof typeof COMMANDS;

export const EXPANDING: Name[] = ["parents", "ancestors", "children", "descendants", "between"];
export const SELECTING: Name[] = ["selectAll", "selectParents", "selectChildren", "invert", "clear"];

export function runShortcut(explorer: Explorer, event: KeyboardEvent) {
  const key = event.key === "Backspace" ? "delete" : event.key.toLowerCase();
  // Users expect Ctrl+A to work. Other combinations are left to the browser.
  if ((event.ctrlKey || event.metaKey) && key !== "a" && !event.getModifierState("AltGraph")) return;
  const command = Object.values<Command>(COMMANDS).find((each) => each.key?.toLowerCase() === key);
  if (!command || command.whyNot(explorer.state)) return;
  event.preventDefault();
  command.run(explorer);
}

function useCommand(name: Name) {
  const explorer = useExplorer();
  const { label, icon, key, whyNot, run }: Command = COMMANDS[name];
  const reason = useLineage(whyNot) || undefined;
  return { shortcut: key, reason, props: { text: label, icon, onClick: () => void run(explorer) } };
}

function Item({ name }: { name: Name }) {
  const { shortcut, reason, props } = useCommand(name);
  return <GuardedItem {...props} whyNot={reason} labelElement={<span aria-hidden>{shortcut}</span>} />;
}

export const CommandItems = ({ names }: { names: Name[] }) => names.map((name) => <Item key={name} name={name} />);

export function CommandButton({ name }: { name: Name }) {
  const { shortcut, reason, props } = useCommand(name);
  return (
    <GuardedButton whyNot={reason} variant="minimal" size="small" title={`${props.text} (${shortcut})`} {...props} />
  );
}
