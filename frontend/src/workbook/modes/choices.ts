import { isStored } from "../../nodes/writeModes";
import type { Edge, Edit, Node, WorkbookState } from "../../workbook-state/types";

export const setRows = ({ id }: Node, { alias }: Edge, rows: Edge["rows"]): Edit => ({
  op: "set_input_rows",
  id,
  alias,
  rows,
});

export const save = (id: string): Edit => ({ op: "update", ids: [id], saved: true });

/** Only a dataset has new rows, so these edits also save a parent that is unsaved. */
export const takeNewRows = ({ nodes }: WorkbookState, node: Node, edge: Edge): Edit[] => [
  ...(isStored(nodes[edge.source]) ? [] : [save(edge.source)]),
  setRows(node, edge, "new"),
];
