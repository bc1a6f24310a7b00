import { HTMLSelect, InputGroup } from "@blueprintjs/core";
import { useMemo, useState } from "react";
import { Link, useNavigate, useParams, useSearchParams } from "react-router";

import { ApiError } from "../api/client";
import { Failed } from "../api/Failed";
import { branchOf } from "../jobs/job";
import { Page } from "../shell/Page";
import { Waiting } from "../table/Notice";
import "../ui/list.css";
import { countOf, fullTime } from "../ui/time";
import { countsOf, elapsed, isActive, type Timeline, titleOf, useNow, useTimeline } from "./builds";
import { JobBars } from "./BuildTimeline";
import { CancelOrRetry } from "./CancelOrRetry";
import { JobPanel } from "./JobPanel";
import { CountsBar, describeCounts, labelOf, Status } from "./Status";

export function BuildPage() {
  const id = Number(useParams().id) || 0;
  const { data: build, error, refetch } = useTimeline(id);
  if (!build || error instanceof ApiError) {
    return <Page title="Build">{error ? <Failed error={error} retry={refetch} /> : <Waiting retry={refetch} />}</Page>;
  }
  return (
    <Page title={titleOf(build)}>
      <Header build={build} />
      <Jobs key={id} build={build} />
    </Page>
  );
}

function Header({ build }: { build: Timeline }) {
  const navigate = useNavigate();
  const now = useNow(isActive(build));
  const facts = [
    build.interactive ? "Interactive" : "Batch",
    [branchOf(build), ...build.fallbacks].join(" → "),
    build.user,
    fullTime(build.created_at),
    elapsed(build.created_at, build.finished_at, now),
    build.force && "forced",
    build.abort_on_failure && "aborts on failure",
    build.retries > 0 && `up to ${countOf(build.retries + 1, "attempt")}`,
  ];
  return (
    <header className="list-bar row">
      <h1>{titleOf(build)}</h1>
      <span role="status">
        <Status status={build.status} />
      </span>
      <span className="muted grow ellipsis">
        {facts.filter(Boolean).join(" · ")}
        {build.schedule && (
          <>
            {" · "}
            <Link to={`/schedules/${build.schedule.id}`}>{build.schedule.name}</Link>
          </>
        )}
      </span>
      <CancelOrRetry build={build} onRetried={(id) => navigate(`/builds/${id}`)} />
    </header>
  );
}

function Jobs({ build }: { build: Timeline }) {
  const [search, setSearch] = useSearchParams();
  const [name, setName] = useState("");
  const [status, setStatus] = useState("");
  const counts = useMemo(() => countsOf(build.jobs), [build]);
  const jobs = useMemo(
    () =>
      build.jobs.filter(
        (job) => job.name.toLowerCase().includes(name.toLowerCase()) && (!status || job.status === status),
      ),
    [build, name, status],
  );
  const selected =
    build.jobs.find((job) => job.id === search.get("job")) ??
    jobs.find((job) => job.status === "failed") ??
    jobs.find((job) => job.status !== "skipped") ??
    jobs.at(0);
  const statuses = [...new Set([...Object.keys(counts), status])].filter(Boolean);

  return (
    <div className="build-body">
      <div className="build-left">
        <div className="list-bar row">
          <InputGroup leftIcon="search" placeholder="Find a job" aria-label="Find a job" onValueChange={setName} />
          <HTMLSelect
            aria-label="Job status"
            options={[
              { value: "", label: "Any status" },
              ...statuses.map((value) => ({ value, label: labelOf(value) })),
            ]}
            value={status}
            onChange={(event) => setStatus(event.target.value)}
          />
          <span className="muted grow ellipsis" style={{ textAlign: "right" }}>
            {describeCounts(counts)}
          </span>
          <CountsBar counts={counts} />
        </div>
        <JobBars
          build={build}
          jobs={jobs}
          selected={selected?.id}
          onSelect={(job) => setSearch({ job }, { replace: true })}
        />
      </div>
      {selected && <JobPanel job={selected} />}
    </div>
  );
}
