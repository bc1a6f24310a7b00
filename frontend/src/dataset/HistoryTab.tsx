import { Alert, Button, Tag } from "@blueprintjs/core";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Schemas } from "../api/client";
import { JobSummary } from "../jobs/JobSummary";
import { Notice, Waiting } from "../table/Notice";
import { formatSize, fullTime } from "../ui/time";
import { DownloadMenu } from "./DownloadMenu";
import { PreviewTab } from "./TableTabs";
import { datasetKey, extent, isProtected, type TabProps, useHistory } from "./useDataset";

type Entry = Schemas["DatasetHistoryEntry"];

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
              {entry.expired_at && <Tag minimal intent="warning" children="Expired" />}
            </span>
            <span className="muted ellipsis">
              {[entry.kind === "append" ? "Append" : "Snapshot", extent(entry), entry.author]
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
            </span>
            {chosen.job_id && (
              <Button icon="code" text="Job details" active={showsJob} onClick={() => setShowsJob(!showsJob)} />
            )}
            {!chosen.expired_at && <DownloadMenu name={dataset.name} transaction={chosen} />}
            {!chosen.is_head && !chosen.expired_at && dataset.role !== "viewer" && (
              <RollBack dataset={dataset} branch={branch} to={chosen} />
            )}
          </header>
          <div className="dataset-panel">
            {showsJob && chosen.job_id ? (
              <JobSummary id={chosen.job_id} />
            ) : chosen.expired_at ? (
              <Notice>
                This data expired on {fullTime(chosen.expired_at)}. Its files were removed, so it can't be read or
                rolled back to.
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
        <p>Nothing is deleted: the other transactions stay in the history, and can be restored until they expire.</p>
      </Alert>
    </>
  );
}
