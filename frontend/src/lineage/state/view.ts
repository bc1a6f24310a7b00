import type { Schemas } from "../../api/client";
import { MASTER } from "../../resources/useDataset";

export type LineageNode = Schemas["LineageNode"];
export type Point = Schemas["GraphPoint"];
/** A view is what the user chose: the nodes, the positions of those placed by hand, the branches and the colouring. */
export type View = Required<Schemas["GraphSnapshot"]>;
export type Branches = Pick<View, "branch" | "fallbacks">;

export const MAX_NODES = 2000;
/** More nodes would exceed the length of address that proxies accept. */
export const MAX_NODES_IN_LINK = 100;
const DEFAULT_COLORING = "stale";

export const unplaced = (ids: string[]) => Object.fromEntries(ids.map((id) => [id, null]));
export const branchesOf = ({ branch, fallbacks }: Branches): Branches => ({ branch, fallbacks });

export const viewOf = (search: URLSearchParams): View => ({
  nodes: unplaced(search.getAll("id")),
  branch: search.get("branch") || MASTER,
  fallbacks: search.getAll("fallback"),
  coloring: search.get("color") ?? DEFAULT_COLORING,
});

export function addressOf({ nodes, branch, fallbacks, coloring }: View): string {
  const ids = Object.keys(nodes);
  const search = new URLSearchParams([
    ...(branch === MASTER ? [] : [["branch", branch]]),
    ...fallbacks.map((name) => ["fallback", name]),
    ...(coloring === DEFAULT_COLORING ? [] : [["color", coloring]]),
    ...(ids.length > MAX_NODES_IN_LINK ? [] : ids.map((id) => ["id", id])),
  ]);
  return `/lineage?${search}`;
}
