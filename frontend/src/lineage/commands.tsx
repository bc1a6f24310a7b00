import { Button, type IconName, MenuItem } from "@blueprintjs/core";
import type { KeyboardEvent } from "react";

import { type Explorer, type ExplorerState, type Reach, selectedNodes, useExplorer, useLineage } from "./explorer";

interface Command {
  label: string;
  icon: IconName;
  key?: string;
  enabled: (state: ExplorerState) => unknown;
  run: (explorer: Explorer) => unknown;
}

const hasNodes = (state: ExplorerState) => state.graph.nodes.length;
const maySelect = (state: ExplorerState) => hasNodes(state) && !state.locked;

const expansion = (label: string, icon: IconName, reach: Reach, key?: string, least = 1): Command => ({
  label,
  icon,
  key,
  enabled: (state) => !state.readOnly && state.selection.length >= least,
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
    enabled: maySelect,
    run: (explorer) => explorer.select(explorer.ids),
  },
  selectParents: {
    label: "Select parents",
    icon: "arrow-left",
    key: "P",
    enabled: (state) => maySelect(state) && state.selection.length,
    run(explorer) {
      explorer.select(selectedNodes(explorer.state).flatMap((node) => [node.id, ...node.parents]));
    },
  },
  selectChildren: {
    label: "Select children",
    icon: "arrow-right",
    key: "C",
    enabled: (state) => maySelect(state) && state.selection.length,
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
    enabled: maySelect,
    run(explorer) {
      const chosen = new Set(explorer.state.selection);
      explorer.select(explorer.ids.filter((id) => !chosen.has(id)));
    },
  },
  clear: {
    label: "Clear selection",
    icon: "cross",
    key: "Escape",
    enabled: (state) => maySelect(state) && state.selection.length,
    run: (explorer) => explorer.select([]),
  },
  remove: {
    label: "Remove",
    icon: "remove",
    key: "Delete",
    enabled: (state) => !state.readOnly && !state.locked && state.selection.length,
    run: (explorer) => explorer.remove(explorer.state.selection),
  },
  layOut: {
    label: "Layout",
    icon: "layout-hierarchy",
    key: "L",
    enabled: (state) => !state.readOnly && hasNodes(state),
    run: (explorer) => explorer.layOut(),
  },
  fit: {
    label: "Fit",
    icon: "zoom-to-fit",
    key: "F",
    enabled: hasNodes,
    run: (explorer) => explorer.frame(explorer.ids),
  },
} satisfies Record<string, Command>;

type Name = keyof typeof COMMANDS;

export const EXPANDING: Name[] = ["parents", "ancestors", "children", "descendants", "between"];
export const SELECTING: Name[] = ["selectAll", "selectParents", "selectChildren", "invert", "clear"];

export function runShortcut(explorer: Explorer, event: KeyboardEvent) {
  const key = event.key === "Backspace" ? "delete" : event.key.toLowerCase();
  // Ctrl+A is habit. Other combinations are the browser's.
  if ((event.ctrlKey || event.metaKey) && key !== "a" && !event.getModifierState("AltGraph")) return;
  const command = Object.values<Command>(COMMANDS).find((each) => each.key?.toLowerCase() === key);
  if (!command?.enabled(explorer.state)) return;
  event.preventDefault();
  command.run(explorer);
}

function useCommand(name: Name) {
  const explorer = useExplorer();
  const { label, icon, key, enabled, run }: Command = COMMANDS[name];
  const disabled = useLineage((state) => !enabled(state));
  return { shortcut: key, props: { text: label, icon, disabled, onClick: () => void run(explorer) } };
}

function Item({ name }: { name: Name }) {
  const { shortcut, props } = useCommand(name);
  return <MenuItem {...props} labelElement={<span aria-hidden>{shortcut}</span>} />;
}

export const CommandItems = ({ names }: { names: Name[] }) => names.map((name) => <Item key={name} name={name} />);

export function CommandButton({ name }: { name: Name }) {
  const { shortcut, props } = useCommand(name);
  return <Button variant="minimal" size="small" title={`${props.text} (${shortcut})`} {...props} />;
}
