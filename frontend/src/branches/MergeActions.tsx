import { Alert, Button, Callout, Checkbox } from "@blueprintjs/core";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api } from "../api/client";
import { askingFirst, Discards } from "../jobs/discarding";
import { closeDialog, openDialog } from "../ui/dialogs";
import { GuardedButton } from "../ui/GuardedButton";
import { countOf } from "../ui/time";
import { isActive } from "../workbook-state/types";
import { branchUrl } from "./branches";
import { MergeReaders } from "./MergeReaders";
import { OutsideQuestion } from "./OutsideQuestion";
import { type Affected, failures, type Review, unresolved, useStep } from "./review";

export function LiveActions({ review }: { review: Review }) {
  const { version, affected = [], moved = [], moved_inputs = [], tests = [], outside = [] } = review;
  const run = useStep(review, (params, run_outside: string[]) =>
    api.POST("/api/merges/{id}/run", { params: { ...params, query: { run_outside } } }),
  );
  const approve = useStep(review, (params) => api.POST("/api/merges/{id}/approve", { params, body: { version } }));
  const ids = [
    ...affected.flatMap(({ job }) => (job && isActive(job) ? [job.id] : [])),
    ...tests.flatMap(({ job, verdict }) => (job && verdict === "running" ? [job] : [])),
  ];
  const isDone =
    affected.every(({ state }) => state !== "pending") && tests.every(({ verdict }) => verdict === "passed");
  const cancel = useStep(review, () => api.POST("/api/jobs/cancel", { body: { ids } }));
  const notReady =
    (moved.length > 0 && "Update the merge first.") ||
    (unresolved(review.conflicts).length > 0 && "Resolve the conflicts first.");
  const isRequest = review.status === "requested";
  return (
    <>
      <ExitButton review={review} />
      {ids.length ? (
        <Button icon="stop" text="Cancel run" onClick={() => cancel.mutate()} />
      ) : (
        <GuardedButton
          icon="play"
          text="Run Affected"
          loading={run.isPending}
          whyNot={notReady || (isDone && "There is nothing left to run.")}
          onClick={() =>
            outside.length ? openDialog(<OutsideQuestion names={outside} run={run.mutate} />) : run.mutate([])
          }
        />
      )}
      {isRequest && review.role === "owner" && !review.approved_by && (
        <GuardedButton
          icon="endorsed"
          text="Approve"
          whyNot={notReady || (moved_inputs.length > 0 && "An input has changed. Update the merge first.")}
          onClick={() => approve.mutate()}
        />
      )}
      <GuardedButton
        intent="primary"
        icon="git-merge"
        text="Merge branch"
        whyNot={review.blocker}
        onClick={() => openDialog(<MergeAlert review={review} />)}
      />
    </>
  );
}

/** The button asks first if work would be lost: a request can't be reopened, and resolutions go with the preview. */
function ExitButton({ review }: { review: Review }) {
  const navigate = useNavigate();
  const [asking, setAsking] = useState(false);
  const close = useStep(review, async (params) => {
    await api.DELETE("/api/merges/{id}", { params });
    await navigate(branchUrl(review.workbook_id, review.into_parent ? review.source : review.target));
  });
  const isRequest = review.status === "requested";
  const text = isRequest ? "Close request" : "Exit merge";
  const losesWork = isRequest || review.conflicts?.some(({ resolution }) => resolution);
  return (
    <>
      <Button variant="minimal" text={text} onClick={() => (losesWork ? setAsking(true) : close.mutate())} />
      <Alert
        isOpen={asking}
        intent="danger"
        confirmButtonText={text}
        cancelButtonText="Cancel"
        canEscapeKeyCancel
        onConfirm={() => close.mutate()}
        onClose={() => setAsking(false)}
      >
        {isRequest && "A closed request can't be reopened. "}The preview's data and resolved conflicts are dropped. Both
        branches stay as they are.
      </Alert>
    </>
  );
}

/** The alert keeps the review that it opened with, so that a change made meanwhile is refused, not merged unseen. */
function MergeAlert({ review }: { review: Review }) {
  const [deleteSource, setDeleteSource] = useState(false);
  const failed = failures(review);
  const body = { version: review.version, delete_source: deleteSource, anyway: Boolean(failed) };
  const complete = useStep(review, (params) => api.POST("/api/merges/{id}/complete", { params, body }));
  const discards = (review.affected ?? []).flatMap(({ name, discard }) => (discard ? { ...discard, name } : []));
  const pending = (review.affected ?? []).filter(({ saved, state }) => saved && state === "pending").length;
  const namesOf = (test: (node: Affected) => unknown) =>
    (review.affected ?? [])
      .filter(test)
      .map(({ name }) => name)
      .join(", ");
  const skipped = namesOf(({ outside }) => outside?.length);
  const staying = namesOf(({ state, stays }) => stays && state === "computed");
  return (
    <Alert
      isOpen
      intent={failed ? "danger" : "primary"}
      icon="git-merge"
      confirmButtonText={failed ? "Merge anyway" : "Merge"}
      cancelButtonText="Cancel"
      canEscapeKeyCancel
      loading={complete.isPending}
      onCancel={closeDialog}
      onConfirm={() => complete.mutate(undefined, { onSettled: closeDialog })}
    >
      <p>
        Merge <b>{review.source}</b> into <b>{review.target}</b>? The data that this preview shows comes along.{" "}
        {pending > 0 && `${countOf(pending, "dataset")} will be out of date until built.`}
      </p>
      {skipped && <p>Not previewed, since that would reach outside: {skipped}.</p>}
      {staying && (
        <p>
          The data of {staying} stays behind, and is out of date on {review.target} until built.
        </p>
      )}
      {failed && (
        <Callout compact intent="danger" className="merge-failing">
          {failed}
        </Callout>
      )}
      {discards.length > 0 && (
        <Callout compact intent="warning" className="merge-failing">
          <p>Rebuilt from all rows on {review.target}:</p>
          <Discards discards={discards} />
        </Callout>
      )}
      <MergeReaders review={review} />
      {review.into_parent && (
        <Checkbox
          label={`Delete ${review.source} afterwards`}
          checked={deleteSource}
          onChange={() => setDeleteSource(!deleteSource)}
        />
      )}
    </Alert>
  );
}

export function RevertButton({ review }: { review: Review }) {
  const [asking, setAsking] = useState(false);
  const revert = useStep(review, (params) =>
    askingFirst(
      (agreed) => api.POST("/api/merges/{id}/revert", { params: { ...params, query: { agreed } } }),
      "Revert anyway",
    ),
  );
  return (
    <>
      <GuardedButton
        icon="undo"
        text="Revert…"
        whyNot={review.blocker}
        loading={revert.isPending}
        onClick={() => setAsking(true)}
      />
      <Alert
        isOpen={asking}
        intent="warning"
        icon="undo"
        confirmButtonText="Revert merge"
        cancelButtonText="Cancel"
        canEscapeKeyCancel
        onConfirm={() => revert.mutate()}
        onClose={() => setAsking(false)}
      >
        Take these changes out of <b>{review.target}</b>? Later changes stay, and the earlier data returns where it is
        up to date again.
      </Alert>
    </>
  );
}
