import { Icon, Switch } from "@blueprintjs/core";

import { useSession, useWorkbook } from "../../workbook-state/context";
import type { Node } from "../../workbook-state/types";
import "./modes.css";

const CONNECTED = "It opened a connection when it last ran";
const MEANING = "Every build runs it, its result is never cached, and a merge preview asks before running it.";

export function OutsideSwitch({ node }: { node: Node }) {
  const session = useSession();
  const cannotEdit = useWorkbook((state) => state.info?.cannot_edit);
  return (
    <div className="outside-switch" title={cannotEdit ?? undefined}>
      <Switch
        label="Reads outside data"
        checked={node.reads_outside}
        disabled={Boolean(cannotEdit)}
        onChange={() => session.edit({ op: "update", ids: [node.id], reads_outside: !node.reads_outside })}
      />
      <span className="muted">For code that reads a database, a web service or the clock. {MEANING}</span>
    </div>
  );
}

/** Marks the card of a node whose own code reaches outside. */
export function OutsideMark({ node }: { node: Node }) {
  const hasConnected = useWorkbook((state) => state.states[node.id]?.has_connected);
  if (!node.reads_outside && !hasConnected) return null;
  const words = node.reads_outside ? "Reads outside data" : CONNECTED;
  return <Icon icon="globe-network" size={11} className="card-saved" title={words} htmlTitle={words} />;
}

/** Explains why a node without the switch is treated as if it had it. */
export function OutsideNotice({ node }: { node: Node }) {
  const hasConnected = useWorkbook((state) => state.states[node.id]?.has_connected);
  if (node.reads_outside || !hasConnected) return null;
  const text = `${CONNECTED}, so it counts as reading outside data. ${MEANING}`;
  return (
    <div className="node-banner row" role="note">
      <Icon icon="globe-network" size={12} />
      <span className="grow ellipsis" title={text}>
        {text}
      </span>
    </div>
  );
}
