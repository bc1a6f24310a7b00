import { Button } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useMemo, useState } from "react";

import { endedJob, findingsQuery, type Judged } from "../jobs/TestOutcome";
import { type Sheet, toText } from "../manual-entry/sheet";
import { SheetForm } from "../manual-entry/SheetForm";
import { type NodeTest, type Rows, shownCell, storedCell } from "../nodes/testText";
import { showError } from "../ui/toast";
import { useSession, useWorkbook } from "../workbook-state/context";
import { editTests, runTests, typeInto } from "./state";
import { MAX_COLUMNS, MAX_ROWS, previewRows, rowsIn, type Slot, titleOf, useColumns, withRows } from "./tables";

const TOO_LARGE = `A test's table has at most ${MAX_ROWS} rows and ${MAX_COLUMNS} columns.`;

const asText = ({ columns, rows }: Rows) =>
  toText({ columns: columns.map((name) => ({ name, type: "string" })), rows: rows.map((row) => row.map(shownCell)) });

function fromText(text: string): Rows {
  const { columns, rows }: Sheet = JSON.parse(text);
  if (rows.length > MAX_ROWS) throw new Error(TOO_LARGE);
  return { columns: columns.map(({ name }) => name), rows: rows.map((row) => row.map(storedCell)) };
}

interface Props {
  node: string;
  test: NodeTest;
  slot: Slot;
  verdict: Judged | undefined;
}

/** Edits one of a test's tables, or offers the ways to start it. */
export function TestTable({ node, test, slot, verdict }: Props) {
  const session = useSession();
  const readOnly = useWorkbook((state) => Boolean(state.info?.cannot_edit));
  const rows = rowsIn(test, slot);
  const text = useMemo(() => rows && asText(rows), [rows]);
  const columns = useColumns(slot, verdict);
  const put = (rows: Rows | undefined) =>
    editTests(session, node, (tests) => tests.map((each) => (each.id === test.id ? withRows(each, slot, rows) : each)));
  const result = useResult({ node, test, slot, verdict }, put);

  const tool = { size: "small", variant: text ? "minimal" : "solid", disabled: readOnly } as const;
  const take =
    slot.source &&
    (slot.side === "inputs" ? (
      <Button
        {...tool}
        icon="import"
        text="Take from the preview"
        title="Copies a few real rows into the test, where everyone who can view the workbook sees them"
        onClick={() => previewRows(session.state, slot.source!).then(put, showError)}
      />
    ) : (
      <Button
        {...tool}
        icon="import"
        text="Take the result"
        title="Runs the node on the test's inputs, and expects what it makes"
        loading={result.isAwaited}
        onClick={result.take}
      />
    ));

  if (!text) {
    const names = columns?.slice(0, MAX_COLUMNS).map(({ name }) => name) ?? ["column_1"];
    return (
      <div className="test-blank">
        <p className="muted">
          {slot.side === "inputs"
            ? `The test gives no rows for ${slot.name} yet.`
            : slot.name
              ? `The test does not compare ${slot.name}.`
              : "The test does not say yet which rows it expects."}
        </p>
        <div className="row">
          {take}
          <Button {...tool} icon="edit" text="Type the rows" onClick={() => put({ columns: names, rows: [] })} />
        </div>
      </div>
    );
  }
  return (
    <SheetForm
      text={text}
      onWrite={(typed) => typeInto(session, node, test.id, (each) => withRows(each, slot, fromText(typed)))}
      label={titleOf(slot)}
      real={{ columns }}
      hint={slot.side === "inputs" ? 'No rows. An empty cell is null, and "" is empty text.' : "Expects no rows."}
    >
      {take}
      {(!slot.source || (slot.side === "expected" && slot.name)) && (
        <Button {...tool} icon="cross" text={slot.source ? "Don't compare" : "Remove"} onClick={() => put(undefined)} />
      )}
    </SheetForm>
  );
}

/** Runs the test, and hands over what the node made once that job has ended. */
function useResult({ node, test, slot, verdict }: Props, put: (rows: Rows) => void) {
  const session = useSession();
  const [awaited, setAwaited] = useState<string>();
  const { data: findings } = useQuery(findingsQuery(endedJob(verdict) === awaited ? awaited : null));
  const deliver = useEffectEvent(() => {
    if (!findings) return;
    const made = findings.made?.[slot.name];
    setAwaited(undefined);
    if (made?.rows) put({ columns: made.columns.map(([name]) => name), rows: made.rows });
    else showError(new Error(made ? `The result is too large to take. ${TOO_LARGE}` : "The node made no result."));
  });
  useEffect(() => deliver(), [findings]);
  return {
    isAwaited: awaited !== undefined && verdict?.verdict === "running",
    take: async () => setAwaited((await runTests(session, node, test.id))[0]),
  };
}
