import { Callout, Tag } from "@blueprintjs/core";
import { Link } from "react-router";

import type { Schemas } from "../api/client";
import { CodeDiff } from "../code/CodeDiff";
import { DataDiff } from "../diff/DataDiff";
import { Discards } from "../jobs/discarding";
import { JobError } from "../jobs/JobError";
import { JobPlots } from "../jobs/JobPlots";
import { isActive } from "../workbook-state/types";
import { branchUrl } from "./branches";
import { ConflictCard } from "./ConflictCard";
import { MergeReaders } from "./MergeReaders";
import { MergeTests } from "./MergeTests";
import {
  type Affected,
  differingFields,
  type Entry,
  isLive,
  languageOf,
  type Review,
  tagOf,
  textOf,
  unresolved,
} from "./review";

export function EntryPanel({ review, entry }: { review: Review; entry: Entry }) {
  const { text, intent } = tagOf(entry);
  const isSettled = !unresolved(entry.conflicts).length;
  return (
    <main className="merge-entry">
      <header className="row">
        <h2 className="ellipsis">{entry.title}</h2>
        <Tag minimal intent={intent}>
          {text}
        </Tag>
        <span className="grow" />
        {isLive(review) && (
          <Link to={branchUrl(review.workbook_id, review.source, entry.id)}>Open on {review.source}</Link>
        )}
      </header>
      {entry.conflicts.map((conflict) => (
        <ConflictCard key={conflict.key} review={review} conflict={conflict} />
      ))}
      {isSettled && review.abandoned?.[entry.id] && <MergeReaders review={review} />}
      {isSettled && entry.change && <Change change={entry.change} />}
      {isSettled && entry.tests && <MergeTests tests={entry.tests} />}
      {isSettled && entry.affected && <Result review={review} node={entry.affected} />}
    </main>
  );
}

function Change({ change: { before, after } }: { change: Schemas["MergeChange"] }) {
  const isEdit = before && after;
  const fields = differingFields(before, after).filter((field) => isEdit || field.name !== "name");
  const texts = ["code", "description", "tests"]
    .map((name) => ({ name, old: textOf(before, name), now: textOf(after, name) }))
    .filter(({ old, now }) => old !== now);
  return (
    <section aria-label="Changes">
      {fields.length > 0 && (
        <dl className="merge-fields">
          {fields.map((field) => (
            <div key={field.name}>
              <dt className="muted">{field.name}</dt>
              <dd>
                {before && <del>{field.before}</del>} {after && <ins>{field.after}</ins>}
              </dd>
            </div>
          ))}
        </dl>
      )}
      {texts.map(({ name, old, now }) => (
        <div key={name} className="merge-code">
          <CodeDiff before={old} after={now} language={languageOf(after ?? before, name)} />
        </div>
      ))}
    </section>
  );
}

function Result({ review, node }: { review: Review; node: Affected }) {
  const { job } = node;
  const note = noteOn(node, review);
  return (
    <section className="merge-result" aria-label="Data">
      <h3>
        {node.saved ? "Data" : "Result"} <span className="muted">{note}</span>
      </h3>
      {node.discard && (
        <Callout compact intent="warning" role="note" title={`On ${review.target}, it is rebuilt from all rows`}>
          <Discards discards={[node.discard]} />
        </Callout>
      )}
      {job && <JobError job={job} />}
      {node.after && <DataDiff key={`${node.before} ${node.after}`} before={node.before ?? null} after={node.after} />}
      {!node.saved && node.state === "computed" && job && job.plots.length > 0 && <JobPlots job={job} />}
    </section>
  );
}

function noteOn(node: Affected, review: Review) {
  const { state, job, saved, dataset, before_is_stale } = node;
  const { source, target } = review;
  if (job && isActive(job)) return `${job.label}…`;
  if (node.outside?.length && job?.status !== "failed")
    return `Not previewed. It takes running ${node.outside.join(", ")}, which may reach outside, so Run Affected asks first.`;
  if (node.failed_on_source) return `It failed on ${source}. Run Affected tries it on the inputs of ${target}.`;
  if (state === "pending" && job?.failure) return "It could not be computed with the merged logic.";
  if (state === "pending" && review.protected)
    return `Not computed yet. ${target} is protected, so it takes only the data that Run Affected computes here.`;
  if (state === "pending") return `Not computed yet. Run Affected computes it without changing ${target}.`;
  if (state === "kept") return `It had not been computed with the merged logic, so ${target} kept its own data.`;
  if (node.outputs?.length) return `Its data is compared under each output: ${node.outputs.join(", ")}.`;
  if (!saved) return "It runs with the merged logic. It is not saved, so there is no dataset to compare.";
  if (!dataset) return "You can't view its dataset.";
  if (node.stays) return `It holds only for this preview, so ${target} does not adopt it, and needs a build.`;
  if (state === "adopted") return `${target} adopted this data, without computing it again.`;
  if (state === "withdrawn") return `The merge was reverted, and ${target} no longer has this data.`;
  if (state === "left")
    return `The merge was reverted, but ${target} still has this data: no earlier data could return.`;
  return before_is_stale
    ? `The data on ${target} is out of date, so not every difference comes from this merge.`
    : `How the merge would change it on ${target}.`;
}
