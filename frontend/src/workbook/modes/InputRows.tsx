import { Button, HTMLSelect } from "@blueprintjs/core";

import { isStored, modeOf, ROWS, savedBy } from "../../nodes/writeModes";
import { useSession, useWorkbook } from "../../workbook-state/context";
import type { Edge, Node } from "../../workbook-state/types";
import { save, setRows } from "./choices";
import "./modes.css";

interface Props {
  node: Node;
  edge: Edge;
}

export function InputRows({ node, edge }: Props) {
  const session = useSession();
  const readOnly = useWorkbook((state) => Boolean(state.info?.cannot_edit));
  return (
    <HTMLSelect
      minimal
      aria-label={`Rows of ${edge.alias}`}
      options={Object.entries(ROWS).map(([value, label]) => ({ value, label }))}
      value={edge.rows}
      disabled={readOnly}
      onChange={({ target }) => session.edit(setRows(node, edge, target.value as Edge["rows"]))}
    />
  );
}

/** Says what new rows from this input still need, or what they lead to. */
export function NewRowsNote({ node, edge }: Props) {
  const session = useSession();
  const readOnly = useWorkbook((state) => Boolean(state.info?.cannot_edit));
  const parent = useWorkbook((state) => state.nodes[edge.source]);
  const isSaved = useWorkbook((state) => savedBy(state, node).length > 0);
  if (edge.rows !== "new") return null;
  const unsaved = !isSaved ? node : !isStored(parent) ? parent : undefined;
  const text = [
    !isSaved && "It reads all rows until it is saved as a dataset.",
    !isStored(parent) && "Only a dataset has new rows.",
    modeOf(parent.write) === "merge" && `Each time ${parent.name} corrects a row, this node is rebuilt from all rows.`,
    modeOf(node.write) === "replace" &&
      "With Replace, the dataset holds only the latest batch, unless the code reads its previous output.",
  ].find(Boolean);
  return (
    text && (
      <div className="new-rows-note row" role="note">
        <span className="muted grow">{text}</span>
        {unsaved && !readOnly && (
          <Button
            size="small"
            variant="minimal"
            intent="primary"
            text={`Save ${unsaved.name}`}
            onClick={() => session.edit(save(unsaved.id))}
          />
        )}
      </div>
    )
  );
}
