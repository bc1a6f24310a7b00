import { Icon } from "@blueprintjs/core";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useEffect, useRef } from "react";
import { useNavigate } from "react-router";

import { ENGINE_NAMES } from "../jobs/job";
import { Waiting } from "../table/Notice";
import { formatDuration } from "../ui/time";
import { elapsed, isActive, jobUrl, type Timeline, type TimelineJob, useNow, useTimeline } from "./builds";
import { labelOf, Status } from "./Status";

const ROW_HEIGHT = 26;

/** Shows a build's jobs over time, as a live view. A job opens in the Builds application. */
export function BuildTimeline({ id }: { id: number }) {
  const { data: build, error, refetch } = useTimeline(id);
  const navigate = useNavigate();
  if (!build) return <Waiting error={error} retry={refetch} />;
  return <JobBars build={build} jobs={build.jobs} onSelect={(job) => navigate(jobUrl(id, job))} />;
}

interface Props {
  build: Timeline;
  jobs: TimelineJob[];
  selected?: string;
  onSelect: (job: string) => void;
}

export function JobBars({ build, jobs, selected, onSelect }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: jobs.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
  });
  const now = useNow(isActive(build));
  const start = Date.parse(build.created_at);
  const span = Math.max((build.finished_at ? Date.parse(build.finished_at) : now) - start, 1);
  const share = (time: string | null) => Math.min(Math.max(((time ? Date.parse(time) : now) - start) / span, 0), 1);
  const position = jobs.findIndex((job) => job.id === selected);
  useEffect(() => {
    if (position >= 0) rows.scrollToIndex(position);
  }, [rows, position]);

  function move(event: KeyboardEvent) {
    const to = { ArrowDown: position + 1, ArrowUp: position - 1, Home: 0, End: jobs.length - 1 }[event.key];
    if (to === undefined || !jobs[to]) return;
    event.preventDefault();
    onSelect(jobs[to].id);
  }

  return (
    <div className="build-timeline">
      <div className="build-job build-axis muted" aria-hidden>
        <span>Job</span>
        <span className="row">
          <span className="grow">0 s</span>
          {formatDuration(span)}
        </span>
        <span>Engine</span>
        <span>Took</span>
      </div>
      <div ref={scroller} className="build-jobs" role="listbox" aria-label="Jobs" tabIndex={0} onKeyDown={move}>
        <div style={{ height: rows.getTotalSize() }}>
          {rows.getVirtualItems().map(({ index, start: top }) => {
            const job = jobs[index];
            const [from, to] = [share(job.started_at), share(job.finished_at)];
            return (
              <div
                key={job.id}
                className="build-job"
                role="option"
                aria-label={job.name}
                aria-selected={job.id === selected}
                data-status={job.status}
                style={{ top }}
                onClick={() => onSelect(job.id)}
              >
                <Status
                  status={job.status}
                  text={job.attempt > 1 ? `${job.name} (attempt ${job.attempt})` : job.name}
                />
                {job.started_at ? (
                  <span className="build-track">
                    <span className="build-wait" style={{ width: `${from * 100}%` }} />
                    <span className="build-bar" style={{ width: `${(to - from) * 100}%` }} />
                  </span>
                ) : (
                  <span className="muted ellipsis">{job.status === "queued" ? job.label : labelOf(job.status)}</span>
                )}
                <span className="muted row">
                  {job.engine && ENGINE_NAMES[job.engine]}
                  {job.incremental && (
                    <Icon icon="add-row-bottom" size={12} title="Incremental" htmlTitle="Incremental" />
                  )}
                </span>
                <span className="muted">{job.started_at && elapsed(job.started_at, job.finished_at, now)}</span>
              </div>
            );
          })}
        </div>
      </div>
    </div>
  );
}
