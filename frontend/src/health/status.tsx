import "./health.css";

import { Icon, type IconName } from "@blueprintjs/core";

import type { Counts, Status } from "./api";

/** The statuses go from worst to best. */
export const STATUSES: Record<Status, { label: string; icon: IconName; color: string }> = {
  blocked: { label: "Blocked", icon: "ban-circle", color: "var(--danger)" },
  failing: { label: "Failing", icon: "error", color: "var(--danger)" },
  error: { label: "Can't evaluate", icon: "warning-sign", color: "var(--warning)" },
  passing: { label: "Passing", icon: "tick-circle", color: "var(--success)" },
  waiting: { label: "Waiting", icon: "time", color: "var(--muted)" },
  paused: { label: "Paused", icon: "pause", color: "var(--muted)" },
};

export const BAD: Status[] = ["blocked", "failing", "error"];
export const sumOf = (counts: Counts, statuses = Object.keys(STATUSES) as Status[]) =>
  statuses.reduce((sum, status) => sum + (counts[status] ?? 0), 0);

/** Puts counts in words, such as "1 failing, 3 passing". */
export const describeCounts = (counts: Counts) =>
  (Object.keys(STATUSES) as Status[])
    .filter((status) => counts[status])
    .map((status) => `${counts[status]} ${STATUSES[status].label.toLowerCase()}`)
    .join(", ");

export function StatusLabel({ status }: { status: Status }) {
  const { label, icon, color } = STATUSES[status];
  return (
    <span className="row health-status" style={{ color }}>
      <Icon icon={icon} size={13} />
      {label}
    </span>
  );
}
