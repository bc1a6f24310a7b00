import type { IconName } from "@blueprintjs/core";

import type { Node } from "../workbook-state/types";
import { outline } from "./steps/wording";

interface Kind {
  label: string;
  icon: IconName;
  hasCode?: boolean;
  takesInputs?: boolean;
  /** "New Transform" and "+" offer it, and this key adds one. */
  key?: string;
}

export const NODE_KINDS: Record<Node["kind"], Kind> = {
  python: { label: "Python", icon: "code", hasCode: true, takesInputs: true, key: "p" },
  sql: { label: "SQL", icon: "database", hasCode: true, takesInputs: true, key: "s" },
  r: { label: "R", icon: "function", hasCode: true, takesInputs: true, key: "r" },
  nocode: { label: "No-code", icon: "form", takesInputs: true, key: "n" },
  table: { label: "Manual entry", icon: "manually-entered-data" },
  import: { label: "Dataset", icon: "th" },
};

export const TRANSFORM_KINDS = (Object.keys(NODE_KINDS) as Node["kind"][]).filter((kind) => NODE_KINDS[kind].key);

/** What it does, as text to read. Empty for a node that only holds data. */
export const logicOf = (node: Node) =>
  node.kind === "nocode" ? outline(node.recipe) : NODE_KINDS[node.kind].hasCode ? node.code : "";
