import { Tab, Tabs } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";

import { api, data } from "../api/client";
import { isOfMerge } from "../jobs/job";
import { JobError } from "../jobs/JobError";
import { JobLog } from "../jobs/JobLog";
import { JobSummary } from "../jobs/JobSummary";
import { EngineTag, IncrementTag } from "../jobs/JobTags";
import { OutputLinks } from "../jobs/OutputLinks";
import { Notice, Waiting } from "../table/Notice";
import { fullTime } from "../ui/time";
import type { TimelineJob } from "./builds";
import { Status } from "./Status";

export function JobPanel({ job }: { job: TimelineJob }) {
  const [tab, setTab] = useState("logs");
  const state = `${job.id} ${job.status} ${job.attempt}`;
  const query = useQuery({
    queryKey: ["job", job.id, "attempt", state],
    queryFn: () => data(api.GET("/api/jobs/{id}", { params: { path: { id: job.id } } })),
  });
  const detail = query.data;

  return (
    <section className="build-panel" aria-label="Job">
      <header className="row">
        <Status status={job.status} text={job.name} />
        {detail && <EngineTag job={detail} />}
        {detail && <IncrementTag job={detail} />}
        {detail && detail.outputs.length > 1 && !isOfMerge(detail) && <OutputLinks job={detail} />}
        {detail?.outputs.length === 1 && !isOfMerge(detail) && (
          <Link to={`/datasets/${detail.output}?${new URLSearchParams({ branch: detail.branch })}`}>Dataset</Link>
        )}
        <span className="grow" />
        <Tabs id="job" animate={false} selectedTabId={tab} onChange={(to) => setTab(String(to))}>
          <Tab id="logs" title="Logs" />
          <Tab id="details" title="Details" />
        </Tabs>
      </header>
      {tab === "details" ? (
        <div className="build-details">
          <JobSummary key={state} id={job.id} />
        </div>
      ) : !detail ? (
        <Waiting error={query.error} retry={query.refetch} />
      ) : !detail.readable ? (
        <Notice>
          Its log and error can show a workbook, a connection, a dataset or shared code that you can't view.
        </Notice>
      ) : (
        <>
          <div className="build-errors">
            <JobError job={detail} />
            {detail.failed_attempts.map(({ finished_at, message }, at) => (
              <p key={at}>
                <span className="muted">
                  Attempt {at + 1} failed at {fullTime(finished_at)}:
                </span>{" "}
                {message}
              </p>
            ))}
            {job.status === "queued" && detail.retry_at && <p>The next is due at {fullTime(detail.retry_at)}.</p>}
          </div>
          <div className="build-log">
            {/* Each attempt starts its log anew. */}
            <JobLog key={`${job.attempt} ${job.started_at}`} job={detail} />
          </div>
        </>
      )}
    </section>
  );
}
