import { Icon } from "@blueprintjs/core";

import { describeWrite, modeOf, MODES, ROWS, savedBy } from "../../nodes/writeModes";
import { useWorkbook } from "../../workbook-state/context";
import type { Node } from "../../workbook-state/types";
import { labelPlace } from "./labelPlace";
import "./modes.css";

/** Shows on a card that the node appends or merges, and whether its next run starts afresh. */
export function ModeMark({ node }: { node: Node }) {
  const mode = modeOf(node.write);
  const isShown = useWorkbook((state) => mode !== "replace" && savedBy(state, node).length > 0);
  const why = useWorkbook((state) => state.states[node.id]?.why_rebuilt);
  const warning = `The next run rebuilds it from all rows. ${why}`;
  return (
    <>
      {why && <Icon icon="reset" size={11} intent="warning" title={warning} htmlTitle={warning} />}
      {isShown && (
        <span className="card-mode" title={describeWrite(node.write)}>
          {mode === "merge" ? "Merge" : MODES[mode].label}
        </span>
      )}
    </>
  );
}

/** Labels an edge that gives only new rows. The label is faint while the node that reads it is unsaved. */
export function RowsMark({ source, target, path }: { source: string; target: string; path: string }) {
  const counts = useWorkbook((state) => {
    const node = state.nodes[target];
    const isNew = node?.inputs.some((edge) => edge.source === source && edge.rows === "new");
    return isNew ? savedBy(state, node).length > 0 : undefined;
  });
  if (counts === undefined) return null;
  const { x, y } = labelPlace(path);
  return (
    <g className="link-rows" data-counts={counts} transform={`translate(${x} ${y})`}>
      <rect x={-26} y={-8} width={52} height={16} rx={8} />
      <text>{ROWS.new}</text>
    </g>
  );
}
