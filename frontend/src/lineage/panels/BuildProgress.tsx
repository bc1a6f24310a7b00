import { Button } from "@blueprintjs/core";
import { Link } from "react-router";

import { countsOf, jobUrl, type TimelineJob, titleOf, useTimeline } from "../../builds/builds";
import { CancelOrRetry } from "../../builds/CancelOrRetry";
import { CountsBar, describeCounts, labelOf, Status } from "../../builds/Status";
import { useJobDetail } from "../../jobs/job";
import { Waiting } from "../../table/Notice";
import { formatCount } from "../../ui/time";
import { useExplorer } from "../state/explorer";

const MAX_LISTED = 100;
/** Each explanation costs a request. */
const MAX_EXPLAINED = 5;

export function BuildProgress({ id }: { id: number }) {
  const explorer = useExplorer();
  const { data: build, error, refetch } = useTimeline(id);
  if (!build) return <Waiting error={error} retry={refetch} />;
  const counts = countsOf(build.jobs);
  const failed = build.jobs.filter((job) => job.status === "failed");
  const listed = [...failed, ...build.jobs.filter((job) => job.status !== "failed")];

  return (
    <>
      <div className="row">
        <Link className="grow" to={`/builds/${id}`}>
          <b>{titleOf(build)}</b>
        </Link>
        <span role="status">
          <Status status={build.status} />
        </span>
      </div>
      <div className="row">
        <span className="muted grow">{describeCounts(counts)}</span>
        <CountsBar counts={counts} />
      </div>
      <ul className="lineage-list" aria-label="Jobs">
        {listed.slice(0, MAX_LISTED).map((job, at) => (
          <li key={job.id} className="lineage-entry">
            <div className="row">
              <div className="grow">
                <Status status={job.status} text={job.name} />
              </div>
              <span className="muted">{job.status === "queued" ? job.label : labelOf(job.status)}</span>
            </div>
            {job.status === "failed" && at < MAX_EXPLAINED && <Failure build={id} job={job} />}
          </li>
        ))}
        {listed.length > MAX_LISTED && <li className="muted">and {formatCount(listed.length - MAX_LISTED)} more</li>}
      </ul>
      <div className="row">
        <CancelOrRetry build={build} onRetried={(build) => explorer.set({ build })} />
        <span className="grow" />
        <Button text="New build" onClick={() => explorer.set({ build: null })} />
      </div>
    </>
  );
}

const Failure = ({ build, job }: { build: number; job: TimelineJob }) => (
  <Link className="lineage-failure" to={jobUrl(build, job.id)}>
    {useJobDetail(job.id, job.status).data?.failure?.message}
  </Link>
);
