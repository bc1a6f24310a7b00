import { NonIdealState } from "@blueprintjs/core";
import { useState } from "react";
import { Link } from "react-router";

import { isActive, jobUrl } from "../builds/builds";
import { Status } from "../builds/Status";
import type { Job } from "../jobs/job";
import { describeProgress } from "../jobs/progress";
import { KindIcon } from "../resources/KindIcon";
import { urlOf } from "../resources/kinds";
import "../ui/list.css";
import { Pager } from "../ui/Pager";
import { formatCount, fullTime, relativeTime } from "../ui/time";
import type { Connection, Transfer } from "./api";
import { describeMode, sourceOf } from "./syncs";

const PAGE = 100;

export const describeSending = ({ file, key }: NonNullable<Transfer["export"]>) =>
  file ? "Replace the file" : key?.length ? `Upsert by ${key.join(", ")}` : "Replace";

export function JobStatus({ job }: { job: Job }) {
  const progress = job.status === "running" && job.tasks_total ? `, ${describeProgress(job)}` : "";
  return (
    <Link to={jobUrl(job.build, job.id)}>
      <Status
        status={job.status}
        text={job.canceling ? "Canceling" : isActive(job) ? job.label + progress : undefined}
      />
    </Link>
  );
}

/** Lists the syncs and exports that use a connection. */
export function TransferList({ connection: { transfers, hidden_transfers: hidden } }: { connection: Connection }) {
  const [offset, setOffset] = useState(0);
  if (!transfers.length && !hidden)
    return (
      <NonIdealState
        icon="data-connection"
        title="Nothing uses it yet"
        description="Its syncs and exports will be listed here."
      />
    );
  return (
    <div className="transfer-list">
      {transfers.length > 0 && (
        <table className="list-table" aria-label="Syncs and exports">
          <thead>
            <tr>
              <th>Name</th>
              <th>What it does</th>
              <th>Mode</th>
              <th>Last job</th>
              <th style={{ width: 120 }}>When</th>
            </tr>
          </thead>
          <tbody>
            {transfers.slice(offset, offset + PAGE).map((transfer) => (
              <Row key={transfer.dataset} transfer={transfer} />
            ))}
          </tbody>
        </table>
      )}
      <footer className="row muted">
        <Pager offset={offset} size={PAGE} total={transfers.length} onChange={setOffset} />
        {hidden > 0 && `${formatCount(hidden)}${transfers.length ? " more" : ""} that you can't view`}
      </footer>
    </div>
  );
}

function Row({ transfer: { dataset, name, sync, export: sending, sent, job } }: { transfer: Transfer }) {
  const what = sync
    ? `Syncs ${sourceOf(sync)}`
    : `Sends ${sent?.path?.split("/").at(-1) ?? "a dataset that you can't view"} to ${sending!.table || sending!.file}`;
  const mode = sync ? describeMode(sync) : describeSending(sending!);
  const time = job && (job.finished_at ?? job.started_at ?? job.created_at);
  return (
    <tr aria-label={name}>
      <td>
        <span className="row">
          <KindIcon of={{ kind: "dataset", is_export: !sync }} />
          <Link className="ellipsis" to={urlOf({ id: dataset, kind: "dataset" })}>
            {name}
          </Link>
        </span>
      </td>
      <td title={what}>{what}</td>
      <td title={mode}>{mode}</td>
      <td title={job?.failure?.message}>
        {job ? <JobStatus job={job} /> : <span className="muted">Never built</span>}
      </td>
      <td className="muted" title={time ? fullTime(time) : undefined}>
        {time && relativeTime(time)}
      </td>
    </tr>
  );
}
