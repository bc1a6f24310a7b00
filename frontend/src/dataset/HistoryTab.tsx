import { Alert, Button, Tag } from "@blueprintjs/core";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Schemas } from "../api/client";
import { useJobDetail } from "../jobs/job";
import { JobSummary } from "../jobs/JobSummary";
import { IncrementTag } from "../jobs/JobTags";
import { datasetKey, extent, isProtected, type TabProps, useHistory } from "../resources/useDataset";
import { Notice, Waiting } from "../table/Notice";
import { GuardedButton } from "../ui/GuardedButton";
import { formatSize, fullTime } from "../ui/time";
import { DownloadMenu } from "./DownloadMenu";
import { PreviewTab } from "./TableTabs";

type Entry = Schemas["DatasetHistoryEntry"];

const KINDS: Record<string, string> = { snapshot: "Snapshot", append: "Append", merge: "Merge by key" };

export function HistoryTab({ dataset, branch }: TabProps) {
  const history = useHistory(dataset.id, branch);
  const [chosenId, choose] = useState<string>();
  const [showsJob, setShowsJob] = useState(false);
  if (!history.data) return <Waiting error={history.error} retry={history.refetch} />;
  const entries = history.data.pages.flatMap((page) => page.entries);
  const chosen = entries.find((entry) => entry.id === chosenId) ?? entries.find((entry) => entry.is_head) ?? entries[0];

  return (
    <div className="dataset-history">
      <nav aria-label="Transactions">
        {entries.map((entry) => (
          <button
            key={entry.id}
            className={`dataset-entry ${entry.rolled_back ? "struck" : ""}`}
            aria-current={entry === chosen}
            onClick={() => choose(entry.id)}
          >
            <span className="row">
              <b className="grow">{fullTime(entry.created_at)}</b>
              {entry.is_head && <Tag minimal intent="success" children="Current" />}
              {entry.rolled_back && <Tag minimal children="Rolled back" />}
              {entry.expired_at && <Tag minimal intent="warning" children={entry.deleted ? "Deleted" : "Expired"} />}
            </span>
            <span className="muted ellipsis">
              {[
                KINDS[entry.kind],
                extent(entry),
                !entry.expired_at &&
                  (entry.added_size || !entry.size ? formatSize(entry.added_size) : "No extra space"),
                entry.author,
              ]
                .filter(Boolean)
                .join(" · ")}
              {entry.branch !== branch && ` · from ${entry.branch}`}
            </span>
          </button>
        ))}
        {history.hasNextPage && (
          <Button
            fill
            variant="minimal"
            text="Show older"
            loading={history.isFetchingNextPage}
            onClick={() => history.fetchNextPage()}
          />
        )}
      </nav>
      {chosen && (
        <section key={chosen.id} aria-label="Transaction">
          <header className="row">
            <b className="ellipsis">{chosen.note || fullTime(chosen.created_at)}</b>
            <span className="muted grow">
              {extent(chosen)} · {formatSize(chosen.size)}
              {chosen.added_size !== chosen.size && `, of which it added ${formatSize(chosen.added_size)}`}
            </span>
            {chosen.job_id && <WhatItsJobDid dataset={dataset.id} id={chosen.job_id} />}
            {chosen.job_id && (
              <Button icon="code" text="Job details" active={showsJob} onClick={() => setShowsJob(!showsJob)} />
            )}
            {!chosen.expired_at && <DownloadMenu name={dataset.name} transaction={chosen} />}
            {!chosen.is_head && !chosen.expired_at && dataset.role !== "viewer" && (
              <RollBack dataset={dataset} branch={branch} to={chosen} />
            )}
            {!chosen.is_head && !chosen.expired_at && !chosen.job_id && dataset.role !== "viewer" && (
              <DeleteVersion dataset={dataset} version={chosen} />
            )}
          </header>
          <div className="tabbed-panel">
            {showsJob && chosen.job_id ? (
              <JobSummary id={chosen.job_id} />
            ) : chosen.expired_at ? (
              <Notice>
                This data {chosen.deleted ? "was deleted" : "expired"} on {fullTime(chosen.expired_at)}. Its files were
                removed, so it can't be read or rolled back to.
              </Notice>
            ) : (
              <PreviewTab dataset={dataset} branch={branch} head={chosen} />
            )}
          </div>
        </section>
      )}
    </div>
  );
}

function WhatItsJobDid({ id, dataset }: { id: string; dataset: string }) {
  const job = useJobDetail(id, "succeeded").data;
  return job && <IncrementTag job={job} dataset={dataset} />;
}

function RollBack({ dataset, branch, to }: Omit<TabProps, "head"> & { to: Entry }) {
  const client = useQueryClient();
  const [isAsking, setAsking] = useState(false);
  const rollBack = useMutation({
    mutationFn: () =>
      api.POST("/api/datasets/{id}/rollback", {
        params: { path: { id: dataset.id } },
        body: { branch, transaction_id: to.id },
      }),
    onSuccess: () => client.invalidateQueries({ queryKey: datasetKey(dataset.id) }),
    onSettled: () => setAsking(false),
  });
  if (isProtected(dataset, branch) && dataset.role !== "owner") {
    return <span className="muted">Only an owner can roll back a protected branch</span>;
  }
  const verb = to.rolled_back ? "Restore" : "Roll back";
  return (
    <>
      <Button
        icon="history"
        text={to.rolled_back ? "Restore this" : "Roll back to this"}
        onClick={() => setAsking(true)}
      />
      <Alert
        isOpen={isAsking}
        intent="primary"
        confirmButtonText={verb}
        cancelButtonText="Cancel"
        canEscapeKeyCancel
        loading={rollBack.isPending}
        onConfirm={() => rollBack.mutate()}
        onCancel={() => setAsking(false)}
      >
        <p>
          Everything that reads <b>{dataset.name}</b> on {branch} will get the {extent(to)} of {fullTime(to.created_at)}
          .
        </p>
        <p>
          Nothing is deleted: the other transactions stay in the history, and can be restored while their data is kept.
        </p>
      </Alert>
    </>
  );
}

function DeleteVersion({ dataset, version }: { dataset: TabProps["dataset"]; version: Entry }) {
  const client = useQueryClient();
  const [isAsking, setAsking] = useState(false);
  const deleting = useMutation({
    mutationFn: () => api.DELETE("/api/transactions/{id}", { params: { path: { id: version.id } } }),
    onSuccess: () => client.invalidateQueries({ queryKey: datasetKey(dataset.id) }),
    onSettled: () => setAsking(false),
  });
  return (
    <>
      <GuardedButton
        icon="trash"
        text="Delete this version"
        whyNot={dataset.role !== "owner" && "Only an owner of the dataset can delete a version."}
        onClick={() => setAsking(true)}
      />
      <Alert
        isOpen={isAsking}
        intent="danger"
        confirmButtonText="Delete"
        cancelButtonText="Cancel"
        canEscapeKeyCancel
        loading={deleting.isPending}
        onConfirm={() => deleting.mutate()}
        onCancel={() => setAsking(false)}
      >
        <p>
          Delete what was uploaded to <b>{dataset.name}</b> on {fullTime(version.created_at)}? That frees{" "}
          {formatSize(version.added_size)}.
        </p>
        <p>It does not go to the trash, and can't be brought back.</p>
      </Alert>
    </>
  );
}
