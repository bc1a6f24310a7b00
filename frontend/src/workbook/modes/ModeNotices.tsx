import { Button, Icon } from "@blueprintjs/core";
import type { ReactNode } from "react";

import { isStored, repeatedInput, savedBy } from "../../nodes/writeModes";
import { useSession, useWorkbook } from "../../workbook-state/context";
import { type Edit, isActive, type Node } from "../../workbook-state/types";
import { CommandButton } from "../commands/controls";
import { save, takeNewRows } from "./choices";
import "./modes.css";

const SMALL = { size: "small", variant: "minimal", intent: "primary" } as const;

/** Warns above a node's panes of what its next run would do to its dataset, and offers the remedy. */
export function ModeNotices({ node }: { node: Node }) {
  const session = useSession();
  const state = useWorkbook((workbook) => workbook.states[node.id]);
  const readOnly = useWorkbook((workbook) => Boolean(workbook.info?.cannot_edit));
  const repeated = useWorkbook((workbook) => repeatedInput(workbook, node));
  const unsaved = useWorkbook((workbook) =>
    node.inputs
      .filter((edge) => edge.rows === "new" && savedBy(workbook, node).length > 0)
      .map((edge) => workbook.nodes[edge.source])
      .find((parent) => !isStored(parent)),
  );
  const remedy = (text: string, edits: () => Edit[]) =>
    !readOnly && <Button {...SMALL} text={text} onClick={() => session.edit(...edits())} />;
  const isRunning = isActive(state?.job);

  return (
    <>
      {repeated && (
        <Warning text={`${repeated.alias} grows, so each run appends its earlier rows again.`}>
          {remedy("Read only new rows", () => takeNewRows(session.state, node, repeated))}
        </Warning>
      )}
      {unsaved && (
        <Warning text={`Only a dataset has new rows, and ${unsaved.name} is not saved.`}>
          {remedy(`Save ${unsaved.name}`, () => [save(unsaved.id)])}
        </Warning>
      )}
      {state?.why_rebuilt && !isRunning && (
        <Warning text={`The next run rebuilds it from all rows, in place of those that it has. ${state.why_rebuilt}`} />
      )}
      {state?.job?.needs_rebuild && !state.why_rebuilt && (
        <Warning text="The new rows don't fit the dataset's columns.">
          <CommandButton {...SMALL} name="rebuild" ids={[node.id]} />
        </Warning>
      )}
    </>
  );
}

const Warning = ({ text, children }: { text: string; children?: ReactNode }) => (
  <div className="node-banner mode-notice row" role="note">
    <Icon icon="warning-sign" size={12} intent="warning" />
    <span className="grow ellipsis" title={text}>
      {text}
    </span>
    {children}
  </div>
);
