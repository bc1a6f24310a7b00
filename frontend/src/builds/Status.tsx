import { Icon, type IconName, Spinner } from "@blueprintjs/core";

import { formatCount } from "../ui/time";
import "./builds.css";

/** Each status of a job, a build or a schedule's run has an icon and a label. */
const LOOKS: Record<string, { icon: IconName; label: string }> = {
  succeeded: { icon: "tick-circle", label: "Succeeded" },
  skipped: { icon: "tick", label: "Up to date" },
  failed: { icon: "error", label: "Failed" },
  refused: { icon: "error", label: "Refused" },
  aborted: { icon: "disable", label: "Aborted" },
  canceled: { icon: "disable", label: "Canceled" },
  ignored: { icon: "disable", label: "Ignored" },
  running: { icon: "play", label: "Running" },
  queued: { icon: "time", label: "Queued" },
};

export const labelOf = (status: string) => LOOKS[status].label;

/** `text` replaces the status's own word, which stays as the tooltip. */
export function Status({ status, text }: { status: string; text?: string }) {
  return (
    <span className="build-status row" data-status={status} title={labelOf(status)}>
      {status === "running" ? <Spinner size={13} intent="primary" /> : <Icon icon={LOOKS[status].icon} size={13} />}
      {text !== "" && <span className="ellipsis">{text ?? labelOf(status)}</span>}
    </span>
  );
}

const present = (counts: Record<string, number>) => Object.keys(LOOKS).filter((status) => counts[status]);

export const describeCounts = (counts: Record<string, number>) =>
  present(counts)
    .map((status) => `${formatCount(counts[status])} ${labelOf(status).toLowerCase()}`)
    .join(", ");

export function CountsBar({ counts }: { counts: Record<string, number> }) {
  return (
    <span className="build-counts" role="img" aria-label={describeCounts(counts)} title={describeCounts(counts)}>
      {present(counts).map((status) => (
        <span key={status} data-status={status} style={{ flexGrow: counts[status] }} />
      ))}
    </span>
  );
}
