import { Button, Icon, NonIdealState, ProgressBar, Spinner } from "@blueprintjs/core";
import { Link } from "react-router";

import { api, type Schemas } from "../../api/client";
import { Failed } from "../../api/Failed";
import { describeProgress } from "../../jobs/progress";
import { PanelHeader } from "../../ui/SidePanels";
import { formatCount } from "../../ui/time";
import { showError } from "../../ui/toast";
import { useSession } from "../../workbook-state/context";
import { runningCount, useQueue } from "../../workbook-state/queue";
import { reveal, useUi } from "../../workbook-state/ui";
import { Elapsed } from "./Elapsed";

/** Cancels only the jobs that are listed, since another job of the same node has a row of its own. */
const cancel = (ids: string[]) => api.POST("/api/jobs/cancel", { body: { ids, alone: true } }).catch(showError);

export function QueuePanel() {
  const { data, error, refetch } = useQueue();
  const queue = error ? undefined : data;
  const running = runningCount(queue);
  const unlisted = queue ? queue.total - queue.jobs.length : 0;
  return (
    <>
      <PanelHeader title="Queue">
        {queue && queue.total > 0 && (
          <>
            <span className="muted grow ellipsis" role="status">
              {running} running, {formatCount(queue.total - running)} waiting
            </span>
            <Button
              variant="minimal"
              size="small"
              text={unlisted ? "Cancel these" : "Cancel all"}
              onClick={() => cancel(queue.jobs.map(({ job }) => job.id))}
            />
          </>
        )}
      </PanelHeader>
      {error && <Failed error={error} retry={refetch} />}
      {queue?.total === 0 && (
        <NonIdealState
          icon="tick-circle"
          iconSize={32}
          description="Nothing is running for you in this project. Your workbooks here share one Spark module, which runs five Python jobs at once."
        />
      )}
      {queue && queue.total > 0 && (
        <ol className="side-list">
          {queue.jobs.map((entry) => (
            <QueueRow key={entry.job.id} {...entry} />
          ))}
          {unlisted > 0 && <li className="side-note">And {formatCount(unlisted)} more.</li>}
        </ol>
      )}
    </>
  );
}

function QueueRow({ job, workbook, position }: Schemas["QueuedJob"]) {
  const session = useSession();
  const isRunning = job.status === "running";
  const isCommand = job.key.startsWith("console:");
  const isHere = job.source === session.id && job.branch === session.branch;
  const query = new URLSearchParams({ branch: job.branch, ...(isCommand ? {} : { node: job.key }) });
  return (
    <li className="queue-row" aria-label={job.name}>
      <span className="queue-place muted">
        {isRunning ? (
          <Spinner size={14} intent="primary" />
        ) : position ? (
          `#${position}`
        ) : (
          <Icon icon="time" size={14} />
        )}
      </span>
      <div className="grow">
        <div className="row">
          <Link
            className="ellipsis"
            to={`/workbooks/${job.source}?${query}`}
            onClick={(event) => {
              if (isHere) event.preventDefault();
              if (isCommand) useUi.setState({ side: "console" });
              else if (isHere) reveal(job.key);
            }}
          >
            {job.name}
          </Link>
          <span className="muted ellipsis grow">in {workbook}</span>
          <Elapsed since={job.started_at ?? job.created_at} />
        </div>
        <div className="row muted">
          <span>{job.canceling ? "Canceling" : job.label}</span>
          {isRunning && job.tasks_total > 0 && (
            <>
              <ProgressBar className="grow" intent="primary" stripes={false} value={job.tasks_done / job.tasks_total} />
              <span className="elapsed">{describeProgress(job, true)}</span>
            </>
          )}
        </div>
      </div>
      <Button variant="minimal" size="small" text="Cancel" disabled={job.canceling} onClick={() => cancel([job.id])} />
    </li>
  );
}
