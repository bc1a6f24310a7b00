import { useQuery } from "@tanstack/react-query";

import { queryClient } from "../api/client";
import { columnsQuery, resultVersion } from "../editor/tables";
import { endedJob, findingsQuery, type Judged } from "../jobs/TestOutcome";
import { keyOf, outputsOf } from "../nodes/outputs";
import { resultOf } from "../nodes/result";
import type { NodeTest, Rows } from "../nodes/testText";
import { type Column, fetchPage, shapeQuery } from "../table/api";
import { useSession, useWorkbook } from "../workbook-state/context";
import type { Node, WorkbookState } from "../workbook-state/types";

export const MAX_ROWS = 200;
export const MAX_COLUMNS = 200;
const TAKEN_ROWS = 5;

/** A slot is the place for one of a test's tables. */
export interface Slot {
  side: "inputs" | "expected";
  name: string;
  /** This node's table gives the slot its types. A table that no input or output is named for has none. */
  source?: string;
}

export const titleOf = ({ side, name }: Slot) => (side === "inputs" ? name : `Expected ${name || "rows"}`);

export function slotsOf(nodes: WorkbookState["nodes"], node: Node, test: NodeTest): Slot[] {
  const outputs = outputsOf(nodes, node.id);
  const results = outputs.length
    ? outputs.map((each) => ({ id: each.id, name: keyOf(each) }))
    : [{ id: node.id, name: "" }];
  const slots: Slot[] = [
    ...node.inputs.map(({ alias, source }) => ({ side: "inputs" as const, name: alias, source })),
    ...results.map(({ id, name }) => ({ side: "expected" as const, name, source: id })),
  ];
  const left = (["inputs", "expected"] as const).flatMap((side) =>
    Object.keys(test[side]).map((name) => ({ side, name })),
  );
  return [
    ...slots,
    ...left.filter((slot) => !slots.some(({ side, name }) => side === slot.side && name === slot.name)),
  ];
}

export const rowsIn = (test: NodeTest, { side, name }: Slot) =>
  Object.hasOwn(test[side], name) ? test[side][name] : undefined;

export function withRows(test: NodeTest, { side, name }: Slot, rows: Rows | undefined): NodeTest {
  const others = Object.fromEntries(Object.entries(test[side]).filter(([other]) => other !== name));
  return { ...test, [side]: rows ? { ...test[side], [name]: rows } : others };
}

/** Returns the slot's real columns as the test's last run found them, or else as the last result of its source has. */
export function useColumns({ side, name, source }: Slot, verdict: Judged | undefined): Column[] | undefined {
  const session = useSession();
  useWorkbook((state) => source && resultVersion(state, source));
  const known = useQuery({ ...columnsQuery(session, source ? [source] : []), enabled: Boolean(source) }).data;
  const findings = useQuery(findingsQuery(endedJob(verdict))).data;
  const found = side === "inputs" ? findings?.types?.[source ?? ""] : findings?.made?.[name]?.columns;
  return found?.map(([name, type]) => ({ name, type })) ?? known?.[source ?? ""];
}

/** Reads a few rows of a node's preview, through the routes that check who may view it. */
export async function previewRows({ nodes, states }: WorkbookState, id: string): Promise<Rows> {
  const result = states[id] && resultOf(nodes[id], states[id]);
  if (result?.kind === "hidden") throw new Error(`You can't view the rows of ${nodes[id].name}.`);
  if (result?.kind !== "table") throw new Error(`${nodes[id].name} has no preview. Run it first, or type the rows.`);
  const { url } = result;
  const [{ columns }, { rows }] = await Promise.all([
    queryClient.fetchQuery(shapeQuery(url)),
    fetchPage({ url, sort: [], filters: [] }, { limit: TAKEN_ROWS, column_limit: MAX_COLUMNS, full: true }),
  ]);
  return { columns: columns.slice(0, MAX_COLUMNS).map(({ name }) => name), rows };
}
