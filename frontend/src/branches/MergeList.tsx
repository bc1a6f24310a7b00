import { Dialog, DialogBody, type Intent, Tag } from "@blueprintjs/core";
import { Link } from "react-router";

import { closeDialog } from "../ui/dialogs";
import { fullTime, relativeTime } from "../ui/time";
import { type Merge, mergeUrl, useBranches } from "./branches";
import "./branches.css";

const STATUSES: Record<Merge["status"], [string, Intent]> = {
  preview: ["Preview", "none"],
  requested: ["Open", "primary"],
  merged: ["Merged", "success"],
  reverted: ["Reverted", "warning"],
  closed: ["Closed", "none"],
};

export const MergeStatus = ({ merge }: { merge: Merge }) => (
  <Tag minimal intent={STATUSES[merge.status][1]} className="merge-status">
    {STATUSES[merge.status][0]}
  </Tag>
);

export const titleOf = ({ title, into_parent, source, target }: Merge) =>
  title || (into_parent ? `Merge ${source} into ${target}` : `Update ${target} from ${source}`);

export function MergeList({ workbook }: { workbook: string }) {
  const { merges } = useBranches(workbook);
  return (
    <Dialog isOpen title="Merge requests" onClose={closeDialog} style={{ width: 680 }}>
      <DialogBody className="merge-list">
        {merges.map((merge) => (
          <Link key={merge.id} to={mergeUrl(merge)} className="row">
            <MergeStatus merge={merge} />
            <span className="grow ellipsis">{titleOf(merge)}</span>
            <span className="muted ellipsis" title={fullTime(merge.updated_at)}>
              {merge.source} → {merge.target} · {merge.author} · {relativeTime(merge.updated_at)}
            </span>
          </Link>
        ))}
        {!merges.length && <p className="muted">None yet. To make one, open a branch and choose Preview merge.</p>}
      </DialogBody>
    </Dialog>
  );
}
