import { Icon, type IconName } from "@blueprintjs/core";
import { Link } from "react-router";

import type { Schemas } from "../../api/client";
import { formatCount } from "../../ui/time";
import { KINDS } from "../kinds";

import "./dependents.css";

export type Dependents = Omit<Schemas["FileDependents"], "left_behind">;

const THINGS: Record<string, { icon: IconName; label: string; color?: string }> = {
  ...KINDS,
  schedule: { icon: "calendar", label: "Schedule" },
  check: { icon: "pulse", label: "Check" },
  action: { icon: "take-action", label: "Action" },
  merge_request: { icon: "git-pull", label: "Merge request" },
};

export const countDependents = ({ listed, unlisted, hidden }: Dependents) => listed.length + unlisted + hidden;

/** Lists what depends on something. The links open in a new tab, so that the question on screen stays. */
export function DependentList({ dependents }: { dependents: Dependents }) {
  const { listed, unlisted, hidden } = dependents;
  if (countDependents(dependents) === 0) return null;
  return (
    <ul className="dependents" aria-label="What depends on this">
      {listed.map(({ kind, name, url, how }, at) => (
        <li key={at}>
          <Icon icon={THINGS[kind].icon} color={THINGS[kind].color} size={14} />
          <span>
            <Link to={url} target="_blank">
              {name}
            </Link>{" "}
            <span className="muted">{THINGS[kind].label}</span>
            <br />
            {how}
          </span>
        </li>
      ))}
      {unlisted > 0 && <li className="muted">{formatCount(unlisted)} more</li>}
      {hidden > 0 && (
        <li>
          <Icon icon="eye-off" size={14} />
          {formatCount(hidden)} {listed.length > 0 ? "more" : hidden === 1 ? "thing" : "things"} that you can't view
        </li>
      )}
    </ul>
  );
}
