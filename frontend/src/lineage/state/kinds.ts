import type { IconName } from "@blueprintjs/core";

import { KINDS } from "../../resources/kinds";
import type { LineageNode } from "./view";

export const HIDDEN = "hidden";

const NODE_KINDS: Record<string, { icon: IconName; label: string }> = {
  dataset: KINDS.dataset,
  object_type: KINDS.object_type,
  [HIDDEN]: { icon: "lock", label: "No access" },
};

export const SEARCHABLE = Object.keys(NODE_KINDS).filter((kind) => kind !== HIDDEN);
export const kindOf = (node: LineageNode) => NODE_KINDS[node.kind!];
export const nameOf = (node: LineageNode) => node.name || kindOf(node).label;
