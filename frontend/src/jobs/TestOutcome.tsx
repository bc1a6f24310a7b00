import { Icon, Spinner } from "@blueprintjs/core";
import { queryOptions, useQuery } from "@tanstack/react-query";

import { api, data, type Schemas } from "../api/client";
import { Samples } from "../diff/Samples";
import "../diff/diff.css";
import { countOf } from "../ui/time";
import { errorMessage } from "../ui/toast";
import { useJobDetail } from "./job";
import { JobError, type Place } from "./JobError";
import "./test-outcome.css";

export type Judged = Schemas["JudgedTest"];
export type Verdict = Judged["verdict"];

export const VERDICTS = {
  not_run: { text: "Not run", icon: "circle", intent: "none" },
  outdated: { text: "Changed since it ran", icon: "outdated", intent: "warning" },
  running: { text: "Running", icon: "circle", intent: "none" },
  passed: { text: "Passed", icon: "tick-circle", intent: "success" },
  failed: { text: "Failed", icon: "cross-circle", intent: "danger" },
  error: { text: "Could not run", icon: "error", intent: "danger" },
} as const;

export const isFailing = ({ verdict }: Pick<Judged, "verdict">) => verdict === "failed" || verdict === "error";

/** Returns the test's job once that has come to a verdict. */
export const endedJob = (test?: Judged) => (test && (test.verdict === "passed" || isFailing(test)) && test.job) || null;

export const findingsQuery = (id: string | null) =>
  queryOptions({
    queryKey: ["job", id, "findings"],
    queryFn: () => data(api.GET("/api/jobs/{id}/findings", { params: { path: { id: id! } } })),
    enabled: id !== null,
    staleTime: Infinity,
  });

export function VerdictIcon({ verdict }: { verdict: Verdict }) {
  const { text, icon, intent } = VERDICTS[verdict];
  if (verdict === "running") return <Spinner size={13} aria-label={text} />;
  return <Icon icon={icon} intent={intent} size={13} title={text} htmlTitle={text} />;
}

/** Shows how a test's rows differ, or why it could not run. */
export function TestOutcome({ test, onGo }: { test: Judged; onGo?: (place: Place) => void }) {
  const job = endedJob(test);
  const { data: findings, error } = useQuery(findingsQuery(job));
  if (error) return <p className="muted">{errorMessage(error)}</p>;
  if (!job || !findings) return null;
  if (test.verdict === "error") return <Failure id={job} onGo={onGo} />;
  return findings.comparisons?.map((each) => <Compared key={each.output} comparison={each} />);
}

function Failure({ id, onGo }: { id: string; onGo?: (place: Place) => void }) {
  const job = useJobDetail(id, "failed").data;
  return job && <JobError job={job} onGo={onGo} />;
}

function Compared({ comparison }: { comparison: Omit<Schemas["Comparison"], "columns"> & { columns: string[][] } }) {
  const { output, columns, ignored, missing, unexpected } = comparison;
  const rowsOf = ({ count = 0, samples = [] }: Schemas["Unmatched"]) => ({
    count,
    samples: samples.map(({ row, copies }) => ({ after: row, changed: [], copies })),
  });
  const diff = {
    columns: columns.map(([name, type]) => ({ name, before_type: type, after_type: type, changes: 0 })),
    sample_columns: columns.map((_, at) => at),
    key: [],
    changed: rowsOf({}),
    removed: rowsOf(missing),
    added: rowsOf(unexpected),
  };
  const sides = [
    { kind: "removed", word: "missing" },
    { kind: "added", word: "unexpected" },
  ] as const;
  const differing = sides.filter(({ kind }) => diff[kind].count);
  const where = output && ` in ${output}`;
  return (
    <div className="diff test-compared">
      {differing.map(({ kind, word }) => (
        <section key={kind}>
          <h4>
            {countOf(diff[kind].count, `${word} row`)}
            {where}
          </h4>
          <Samples diff={diff} kind={kind} word={word} />
        </section>
      ))}
      {!differing.length && <p>The rows{where} are as expected.</p>}
      {ignored.length > 0 && <p className="muted">Not compared: {ignored.join(", ")}.</p>}
    </div>
  );
}
