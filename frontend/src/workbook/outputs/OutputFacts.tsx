import { Icon } from "@blueprintjs/core";

import { useHealthOfOutputs } from "../../health/api";
import { STATUSES } from "../../health/status";
import { NodeStatus } from "../../nodes/NodeStatus";
import { countOf } from "../../ui/time";
import { useSession, useWorkbook } from "../../workbook-state/context";
import "./outputs.css";

/** Shows an output's number of rows, the worst status of its checks, and its state. */
export function OutputFacts({ id }: { id: string }) {
  const session = useSession();
  const dataset = useWorkbook((state) => state.states[id]?.dataset);
  const health = useHealthOfOutputs(session.id, session.branch).data?.[dataset?.id ?? ""];
  const { color, label } = STATUSES[health ?? "waiting"];
  return (
    <span className="output-facts row">
      {typeof dataset?.rows === "number" && <span className="muted">{countOf(dataset.rows, "row")}</span>}
      {health && (
        <Icon icon="pulse" size={11} color={color} title={`Checks: ${label}`} htmlTitle={`Checks: ${label}`} />
      )}
      <NodeStatus brief id={id} />
    </span>
  );
}
