import { Alert, Button, Callout, Icon, ProgressBar } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Link } from "react-router";

import { api } from "../api/client";
import { refetch } from "../api/refetch";
import { isActive, useOutOfDate } from "../builds/builds";
import { type Job, useJobDetail } from "../jobs/job";
import { urlOf } from "../resources/kinds";
import { type Dataset, datasetKey, FATES, MASTER } from "../resources/useDataset";
import { SchedulesDialog } from "../schedules/ScheduleManager";
import { useSchedules } from "../schedules/schedules";
import { openDialog } from "../ui/dialogs";
import { GuardedButton, type WhyNot } from "../ui/GuardedButton";
import { countOf, fullTime, relativeTime } from "../ui/time";
import { build, NEEDS_CONNECTION, type Transfer, useDestination } from "./api";
import "./connections.css";
import { ExportDialog } from "./ExportDialog";
import { SyncDialog } from "./SyncDialog";
import { describeMode, sourceOf } from "./syncs";
import { describeTakingOver, isForeign } from "./takingOver";
import { describeSending, JobStatus } from "./TransferList";

interface Props {
  dataset: Dataset;
  transfer: Transfer;
}

/** Leads the page of a synced dataset or an export: what it moves from where to where, and how that last went. */
export function TransferPanel({ dataset, transfer }: Props) {
  const { kind, connection, sync, export: sending, sent, job, succeeded_at } = transfer;
  const isEditor = dataset.role !== "viewer";
  const mayRun = isEditor && !!connection?.may_use;
  // What has lost its connection for good can be given another.
  const absence = dataset.producer_absence ?? "hidden";
  const whyNotChange =
    !mayRun && { hidden: NEEDS_CONNECTION, trashed: "Restore its connection first.", deleted: "" }[absence];
  const isCutOff = absence !== "hidden";
  const through = connection ? (
    <Link to={urlOf({ id: connection.id, kind: "connection" })} title={connection.path}>
      {connection.name}
    </Link>
  ) : (
    `a connection that ${FATES[absence]}`
  );
  const openSettings = () =>
    openDialog(kind === "sync" ? <SyncDialog existing={transfer} /> : <ExportDialog existing={transfer} />);

  return (
    <section className="transfer-panel" aria-label={kind === "sync" ? "Sync" : "Export"}>
      <div className="row">
        <h2 className="grow ellipsis">
          {kind === "sync" ? (
            <>
              Synced from{" "}
              {sync && connection?.kind !== "https" && (
                <>
                  <b title={sync.query}>{sourceOf(sync)}</b> in{" "}
                </>
              )}
              {through}
            </>
          ) : sending && sent ? (
            <>
              Sends <Sent {...sent} /> to <b>{sending.table || sending.file}</b> in {through}
            </>
          ) : (
            <>Sends a dataset through {through}</>
          )}
        </h2>
        {isEditor && (
          <GuardedButton
            size="small"
            variant="minimal"
            icon="cog"
            text="Settings"
            whyNot={whyNotChange}
            onClick={openSettings}
          />
        )}
        {isEditor && kind === "sync" && (
          <StopSyncing dataset={dataset} whyNot={job && isActive(job) && "Wait for its job, or cancel it."} />
        )}
      </div>
      <dl>
        {kind === "export" && dataset.producer && <Behind id={dataset.id} hasSent={!!succeeded_at} />}
        {(sync || sending) && <Fact name="Mode">{sync ? describeMode(sync) : describeSending(sending!)}</Fact>}
        <Fact name={kind === "sync" ? "Last synced" : "Last sent"}>
          <Time time={kind === "sync" ? succeeded_at : dataset.head?.created_at} />
        </Fact>
        {kind === "sync" && (
          <Fact name="Data last changed">
            <Time time={dataset.head?.created_at} />
          </Fact>
        )}
        {!isCutOff && <Schedules dataset={dataset} mayAdd={mayRun} />}
        {job && <LastJob job={job} sends={kind === "export"} mayCancel={isEditor} />}
      </dl>
      {transfer.drops_rows && (
        <Callout compact intent="warning" role="note">
          The next build, also a scheduled one, replaces all rows with those that the source has now.
        </Callout>
      )}
      {job?.failure && <Failure job={job} transfer={transfer} mayRun={mayRun} />}
      {sending?.table && mayRun && !transfer.has_taken_over && (!job || job.status === "failed") && (
        <TakingOver key={job?.id} transfer={transfer} />
      )}
    </section>
  );
}

const Fact = ({ name, children }: { name: string; children: ReactNode }) => (
  <div role="group" aria-label={name}>
    <dt className="muted">{name}</dt>
    <dd className="row">{children}</dd>
  </div>
);

const Time = ({ time }: { time?: string | null }) =>
  time ? <span title={fullTime(time)}>{relativeTime(time)}</span> : "Never";

const Sent = ({ id, path }: NonNullable<Transfer["sent"]>) =>
  path ? (
    <Link to={urlOf({ id, kind: "dataset" })} title={path}>
      {path.split("/").at(-1)}
    </Link>
  ) : (
    "a dataset that is gone, or that you can't view,"
  );

function Behind({ id, hasSent }: { id: string; hasSent: boolean }) {
  const trail = useOutOfDate(id, { branch: MASTER, fallbacks: [] });
  if (!trail) return null;
  const why = hasSent ? `Behind. ${trail[0]?.reasons[0].message}` : "Nothing has been sent yet";
  return (
    <Fact name="Destination">
      <Icon icon={trail.length ? "outdated" : "tick-circle"} size={13} intent={trail.length ? "warning" : "success"} />
      {trail.length ? why : "Has the latest version"}
    </Fact>
  );
}

function Schedules({ dataset: { id, name }, mayAdd }: { dataset: Dataset; mayAdd: boolean }) {
  const found = useSchedules({ datasets: [id] }).data;
  if (!found) return null;
  const [first] = found.items;
  if (!first && !mayAdd) return <Fact name="Schedule">None</Fact>;
  const words = found.total > 1 ? countOf(found.total, "schedule") : first?.paused ? "Paused" : first?.words;
  const open = () =>
    openDialog(
      <SchedulesDialog scope={{ datasets: { [id]: name }, branch: MASTER, fallbacks: [] }} startsNew={!first} />,
    );
  return (
    <Fact name="Schedule">
      <button className="connection-link ellipsis" onClick={open}>
        {words ?? "Add a schedule…"}
      </button>
    </Fact>
  );
}

function LastJob({ job, sends, mayCancel }: { job: Job; sends: boolean; mayCancel: boolean }) {
  const canceling = useMutation({ mutationFn: () => api.POST("/api/jobs/cancel", { body: { ids: [job.id] } }) });
  const time = job.finished_at ?? job.created_at;
  return (
    <Fact name={isActive(job) ? "Job" : "Last job"}>
      <JobStatus job={job} />
      {job.status === "running" && job.tasks_total > 0 && (
        <ProgressBar aria-label="Progress" intent="primary" stripes={false} value={job.tasks_done / job.tasks_total} />
      )}
      {isActive(job) ? (
        mayCancel &&
        !job.canceling && (
          <button className="connection-link" onClick={() => canceling.mutate()}>
            Cancel
          </button>
        )
      ) : job.status === "succeeded" ? (
        <span>{job.increment_note}</span>
      ) : (
        <span className="muted">
          <Time time={time} />
          {job.status === "aborted" && ", since a job before it did not succeed"}
          {sends && job.status === "skipped" && ", so there was nothing to send"}
        </span>
      )}
    </Fact>
  );
}

/** The server ends a question on how to read a file with these words, which a button replaces. */
const HOW_TO_ANSWER = / Answer in the sync's settings.*/s;

function Failure({ job, transfer, mayRun }: { job: Job; transfer: Transfer; mayRun: boolean }) {
  // The job of a live view has only the start of a long message.
  const { message, column } = useJobDetail(job.id, job.status).data?.failure ?? job.failure!;
  const asText = transfer.sync?.as_text ?? [];
  const mayAnswer = mayRun && HOW_TO_ANSWER.test(message);
  const readAsText = () =>
    openDialog(<SyncDialog existing={transfer} first={{ ...transfer.sync, as_text: [...asText, column!] }} />);
  return (
    <Callout compact intent="danger" className="connection-offer">
      <span className="grow" role="alert">
        {mayAnswer ? message.replace(HOW_TO_ANSWER, "") : message}
      </span>
      {mayAnswer && (
        <Button size="small" text="Answer…" onClick={() => openDialog(<SyncDialog existing={transfer} />)} />
      )}
      {mayRun && transfer.sync && column && !asText.includes(column) && (
        <Button size="small" text={`Read ${column} as text…`} onClick={readAsText} />
      )}
    </Callout>
  );
}

/** Asks whether the export may write to a table that it did not create, if one stands at its destination. */
function TakingOver({ transfer: { dataset, version, connection, sent, export: definition } }: { transfer: Transfer }) {
  const found = useDestination(connection!, definition!.table!, dataset).data;
  const [isAsking, setAsking] = useState(false);
  const agreeing = useMutation({
    async mutationFn() {
      const body = {
        dataset_id: dataset,
        version,
        connection: connection!.id,
        sent: sent!.id,
        definition: definition!,
      };
      await api.POST("/api/exports", { body: { ...body, takes_over: true } });
      await build(dataset);
    },
    onSettled: () => setAsking(false),
  });
  if (!isForeign(found)) return null;
  const { warning, consent } = describeTakingOver(definition!.table!, !!definition!.key?.length, found!);
  return (
    <Callout compact intent="warning" className="connection-offer" role="note">
      <span className="grow">
        Nothing is sent until you agree to write to the table that is there, or name another.
      </span>
      <Button size="small" text="Take over the table…" onClick={() => setAsking(true)} />
      <Alert
        isOpen={isAsking}
        intent="danger"
        confirmButtonText={consent}
        cancelButtonText="Cancel"
        canEscapeKeyCancel
        loading={agreeing.isPending}
        onConfirm={() => agreeing.mutate()}
        onCancel={() => setAsking(false)}
      >
        <p>{warning}</p>
        <p>The first send starts now, and Flintbook can't undo it.</p>
      </Alert>
    </Callout>
  );
}

function StopSyncing({ dataset: { id, name }, whyNot }: { dataset: Dataset; whyNot: WhyNot }) {
  const [isAsking, setAsking] = useState(false);
  const stopping = useMutation({
    mutationFn: () => api.DELETE("/api/syncs/{id}", { params: { path: { id } } }),
    onSuccess: () => refetch(datasetKey(id)),
    onSettled: () => setAsking(false),
  });
  return (
    <>
      <GuardedButton
        size="small"
        variant="minimal"
        icon="unlink"
        text="Stop syncing…"
        whyNot={whyNot}
        onClick={() => setAsking(true)}
      />
      <Alert
        isOpen={isAsking}
        intent="danger"
        confirmButtonText="Stop syncing"
        cancelButtonText="Cancel"
        canEscapeKeyCancel
        loading={stopping.isPending}
        onConfirm={() => stopping.mutate()}
        onCancel={() => setAsking(false)}
      >
        <p>
          <b>{name}</b> keeps its rows and its history, and takes uploads from now on. The sync's settings are
          forgotten, and schedules no longer update it.
        </p>
        <p>To stop only for a while, pause its schedule.</p>
      </Alert>
    </>
  );
}
