import type { IconName } from "@blueprintjs/core";

import { KINDS } from "../../resources/kinds";
import type { LineageNode } from "./view";

export const HIDDEN = "hidden";

const NODE_KINDS: Record<string, { icon: IconName; label: string }> = {
  dataset: KINDS.dataset,
  object_type: KINDS.object_type,
  connection: KINDS.connection,
  [HIDDEN]: { icon: "lock", label: "No access" },
};

export const SEARCHABLE = Object.keys(NODE_KINDS).filter((kind) => kind !== HIDDEN);
export const kindOf = (node: LineageNode) => (node.is_export ? KINDS.export : NODE_KINDS[node.kind!]);
export const destinationOf = ({ destination, producer }: LineageNode) =>
  destination && `${destination} in ${producer?.name}`;
export const nameOf = (node: LineageNode) => node.name || kindOf(node).label;
