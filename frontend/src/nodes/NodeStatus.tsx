import { Icon } from "@blueprintjs/core";

import { useWorkbook } from "../workbook-state/context";
import { makerId } from "./outputs";
import { isBeingEdited, statusOf } from "./status";
import "./status.css";

export const useStatus = (id: string) =>
  statusOf(
    useWorkbook((state) => state.nodes[id]),
    useWorkbook((state) => state.states[id]),
    useWorkbook((state) => isBeingEdited(state, makerId(state.nodes, id))),
  );

/** Shows a node's state as an icon and words. `brief` keeps the words for the tooltip and for screen readers. */
export function NodeStatus({ id, brief = false }: { id: string; brief?: boolean }) {
  const { name, icon, text, detail } = useStatus(id);
  return (
    <span className="node-status row" data-status={name} title={detail ? `${text}: ${detail}` : text}>
      <Icon icon={icon} size={12} aria-label={brief ? text : undefined} />
      {!brief && <span className="ellipsis">{name === "stale" ? `${text}: ${detail}` : text}</span>}
    </span>
  );
}
