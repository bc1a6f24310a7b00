import { Icon } from "@blueprintjs/core";
import { useEffect, useState } from "react";

import { useWorkbook } from "../workbook-state/context";
import { makerId } from "./outputs";
import { isBeingEdited, statusOf } from "./status";
import "./status.css";

export function useStatus(id: string) {
  const status = statusOf(
    useWorkbook((state) => state.nodes[id]),
    useWorkbook((state) => state.states[id]),
    useWorkbook((state) => isBeingEdited(state, makerId(state.nodes, id))),
  );
  // Only this status tells an age, so no other card is drawn again as time passes.
  const ages = status.name === "outside";
  const [, setTime] = useState(0);
  useEffect(() => {
    if (!ages) return;
    const timer = setInterval(() => setTime(Date.now()), 30_000);
    return () => clearInterval(timer);
  }, [ages]);
  return status;
}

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
