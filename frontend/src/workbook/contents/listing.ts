import type { ColorGroup, Node } from "../../workbook-state/types";

export type SortOrder = "run" | "color" | "name";

export interface Entry {
  id: string;
  /** This line of code matched the search. */
  line?: string;
  /** Only the first entry of a colour group has a heading. */
  heading?: string;
}

type Listed = Pick<Node, "id" | "name" | "code" | "group">;

/** `nodes` come in run order, which also holds within a colour group. */
export function listNodes(nodes: Listed[], groups: ColorGroup[], order: SortOrder, search: string): Entry[] {
  const wanted = search.trim().toLowerCase();
  const has = (text: string) => text.toLowerCase().includes(wanted);
  const found = nodes.filter((node) => has(node.name) || has(node.code));
  const entry = ({ id, name, code }: Listed): Entry =>
    has(name) ? { id } : { id, line: code.split("\n").find(has)?.trim() };
  if (order === "name") found.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  if (order !== "color") return found.map(entry);
  return [...groups, { id: null, name: "No group" }].flatMap(({ id, name }) =>
    found
      .filter((node) => node.group === id)
      .map((node, index) => (index ? entry(node) : { ...entry(node), heading: name })),
  );
}
