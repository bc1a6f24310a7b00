import { Button, Icon, NonIdealState, Tag } from "@blueprintjs/core";
import { Link, useNavigate, useParams, useSearchParams } from "react-router";

import { api, ApiError } from "../api/client";
import { Failed } from "../api/Failed";
import { isUnbuilt } from "../builds/builds";
import { Status } from "../builds/Status";
import { isFailing } from "../jobs/TestOutcome";
import { TopBar } from "../shell/TopBar";
import { Waiting } from "../table/Notice";
import { countOf } from "../ui/time";
import { isActive } from "../workbook-state/types";
import { branchUrl } from "./branches";
import { Discussion } from "./Discussion";
import { EntryPanel } from "./EntryPanel";
import "./merge.css";
import { LiveActions, RevertButton } from "./MergeActions";
import { MergeStatus, titleOf } from "./MergeList";
import { TestsSummary } from "./MergeTests";
import {
  type Affected,
  entriesOf,
  failures,
  isLive,
  type Review,
  tagOf,
  unresolved,
  useReview,
  useStep,
} from "./review";

export function MergePage() {
  const { data: review, error, refetch } = useReview(Number(useParams().id));
  const navigate = useNavigate();
  if (!review || error instanceof ApiError) {
    return (
      <div className="merge">
        <TopBar title="Merge" />
        {error ? <Failed error={error} retry={refetch} /> : <Waiting retry={refetch} />}
      </div>
    );
  }
  const link = (branch: string) => <Link to={branchUrl(review.workbook_id, branch)}>{branch}</Link>;
  return (
    <div className="merge" key={review.id}>
      <TopBar resourceId={review.workbook_id} />
      <div className="merge-bar row">
        <MergeStatus merge={review} />
        <h2 className="ellipsis">{titleOf(review)}</h2>
        <span className="muted grow ellipsis">
          {link(review.source)} → {link(review.target)}
        </span>
        {review.approved_by && (
          <Tag minimal intent="success" icon="endorsed">
            Approved by {review.approved_by}
          </Tag>
        )}
        {review.role !== "viewer" && isLive(review) && <LiveActions review={review} />}
        {review.role !== "viewer" && review.status === "merged" && <RevertButton review={review} />}
        {!isLive(review) && (
          <Button
            intent="primary"
            text={`Open ${review.target}`}
            onClick={() => navigate(branchUrl(review.workbook_id, review.target))}
          />
        )}
      </div>
      {isLive(review) && <Notice review={review} />}
      <div className="merge-panes">
        <Entries review={review} />
        <Discussion review={review} />
      </div>
    </div>
  );
}

function Notice({ review }: { review: Review }) {
  const update = useStep(review, (params) => api.POST("/api/merges/{id}/update", { params }));
  const canEdit = review.role !== "viewer";
  const { moved = [], moved_inputs = [] } = review;
  if (moved.length || moved_inputs.length) {
    return (
      <div className="merge-notice warning row" role="note">
        {moved.join(" and ") || `The data of ${moved_inputs.join(", ")}`} changed since this preview was made.
        {canEdit && (
          <Button
            size="small"
            intent="warning"
            text="Update merge"
            loading={update.isPending}
            onClick={() => update.mutate()}
          />
        )}
      </div>
    );
  }
  const conflicts = unresolved(review.conflicts).length;
  const trouble = conflicts
    ? `${countOf(conflicts, "conflict")} to resolve before it can run or merge.`
    : failures(review);
  const isBad = trouble || (review.protected && review.tests?.some(isFailing));
  const outside =
    review.outside?.length &&
    `Not previewed: ${review.outside.join(", ")}, which may reach outside, and whatever needs that.`;
  const text = [trouble, !conflicts && outside, canEdit && !conflicts && review.blocker].filter(Boolean).join(" ");
  return (
    text && (
      <div className={isBad ? "merge-notice warning" : "merge-notice"} role="note">
        {text}
      </div>
    )
  );
}

function Entries({ review }: { review: Review }) {
  const [search, setSearch] = useSearchParams();
  const entries = entriesOf(review);
  const shown = entries.find(({ id }) => id === search.get("node")) ?? entries[0];
  const cosmetic = review.cosmetic > 0 && `${countOf(review.cosmetic, "item")} changed only in place or colour.`;
  if (!shown) {
    const description = cosmetic || `${review.source} has nothing that ${review.target} lacks.`;
    return <NonIdealState icon="git-merge" iconSize={32} title="No logic changes" description={description} />;
  }
  return (
    <>
      <nav className="merge-entries" aria-label="Changed and affected nodes">
        {entries.map((entry) => (
          <button
            key={entry.id}
            className="row"
            aria-current={entry === shown}
            onClick={() => setSearch({ node: entry.id }, { replace: true })}
          >
            <Progress node={entry.affected} />
            <span className="grow ellipsis">{entry.title}</span>
            {entry.tests?.some(isFailing) && <Icon icon="lab-test" size={12} intent="danger" title="A test fails" />}
            {entry.affected?.saved && <Icon icon="th" size={12} className="muted" title="Saved as a dataset" />}
            <Tag minimal intent={tagOf(entry).intent}>
              {tagOf(entry).text}
            </Tag>
          </button>
        ))}
        {cosmetic && <p className="muted">{cosmetic}</p>}
        <TestsSummary review={review} />
      </nav>
      <EntryPanel key={shown.id} review={review} entry={shown} />
    </>
  );
}

function Progress({ node }: { node?: Affected }) {
  if (!node) return <Icon icon="blank" size={13} />;
  if (node.job && (isActive(node.job) || (node.state === "pending" && isUnbuilt(node.job))))
    return <Status status={node.job.status} text="" />;
  if (node.state === "withdrawn" || node.state === "left")
    return <Icon icon="undo" size={13} className="muted" title="Reverted" />;
  if (node.state === "pending" || node.state === "kept")
    return <Icon icon="circle" size={13} className="muted" title="Not computed" />;
  return <Icon icon="tick-circle" size={13} intent="success" title="Computed" />;
}
