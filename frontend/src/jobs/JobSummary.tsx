import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";

import { live } from "../api/liveQuery";
import { CodeEditor, type Language } from "../code/CodeEditor";
import { producerUrl, urlOf } from "../resources/kinds";
import { useResource } from "../resources/useResource";
import { Waiting } from "../table/Notice";
import { formatDuration, fullTime } from "../ui/time";
import { branchOf, ENGINE_NAMES, getJob, isOfMerge } from "./job";
import { JobError } from "./JobError";
import "./jobs.css";
import { OutputLinks } from "./OutputLinks";
import { Versions } from "./Versions";

const languageOf = (step: string) => (["python", "sql", "r"].includes(step) ? step : "text") as Language;

export function JobSummary({ id }: { id: string }) {
  const { data: job, error, refetch } = useQuery({ queryKey: ["job", id], queryFn: live(() => getJob(id)) });
  const isTransfer = job?.source_kind === "connection";
  const connection = useResource(isTransfer ? job.source : undefined).data;
  if (!job) return <Waiting error={error} retry={refetch} />;
  const { started_at: start, finished_at: end } = job;
  const branch = isOfMerge(job) ? "master" : job.branch;
  const facts = {
    [job.source_kind === "workbook" ? "Node" : "Writeback"]: !isTransfer && (
      <Link to={producerUrl({ id: job.source, kind: job.source_kind }, { branch, node: job.key })}>{job.name}</Link>
    ),
    Name: isTransfer && <OutputLinks job={job} />,
    Connection: connection && <Link to={urlOf(connection)}>{connection.name}</Link>,
    Outputs: job.outputs.length > 1 && !isOfMerge(job) && <OutputLinks job={job} />,
    Status: job.label,
    Branch: branchOf(job),
    "Run by": job.user,
    Created: fullTime(job.created_at),
    Started: start && fullTime(start),
    Finished: end && fullTime(end),
    Took: start && end && formatDuration(Date.parse(end) - Date.parse(start)),
    Engine: job.engine && ENGINE_NAMES[job.engine],
    "Why Spark": job.kept_on_spark,
    [isTransfer ? "Result" : "Rows"]: job.increment_note,
    "Made with": start && job.module && <Versions versions={job.versions} />,
    "Spark module ID": job.module && <span className="mono">{job.module}</span>,
    isInteractive: String(job.interactive),
    "Why this module": job.module_note,
  };
  const globals = new Map(job.steps.filter((step) => step.global_code).map((step) => [step.language, step]));
  const sources = [
    ...[...globals.values()].map((step) => ({ ...step, name: "Global code", code: step.global_code })),
    ...job.steps,
  ];

  return (
    <div className="job-summary">
      <dl>
        {Object.entries(facts)
          .filter(([, value]) => value)
          .map(([name, value]) => (
            <div key={name}>
              <dt className="muted">{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
      </dl>
      <JobError job={job} />
      {sources.map(({ name, code, language }, at) => (
        <details key={at} open={at === sources.length - 1}>
          <summary>{name}</summary>
          <div className="job-summary-code">
            <CodeEditor value={code} language={languageOf(language)} label={`Code that ran: ${name}`} readOnly />
          </div>
        </details>
      ))}
    </div>
  );
}
