import { Alert, Button, Tag } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";

import { api, ApiError } from "../api/client";
import { Waiting } from "../table/Notice";
import { countOf, formatCount } from "../ui/time";
import { History } from "./History";
import { type Highlighter, Plan } from "./Plan";
import { formatWait, ScheduleForm } from "./ScheduleForm";
import { type Definition, type Names, pathOf, refetchSchedules, type Schedule, STRATEGIES } from "./schedules";
import { UNNAMED, useSchedule } from "./schedules";
import { InWords } from "./TriggerFields";

const NAMED = 30;

interface Props {
  id: string;
  selection?: Names;
  highlight?: Highlighter;
  onClose: () => void;
}

/** Shows one schedule with its history, or the form that edits it. */
export function ScheduleView({ id, selection, highlight, onClose }: Props) {
  const { data: schedule, error, refetch } = useSchedule(id);
  const [edited, setEdited] = useState<Schedule>();
  if (edited) {
    return (
      <ScheduleForm
        initial={edited.definition as Definition}
        names={edited.names}
        existing={edited}
        selection={selection}
        highlight={highlight}
        onClose={() => setEdited(undefined)}
      />
    );
  }
  const back = <Button size="small" variant="minimal" icon="arrow-left" aria-label="All schedules" onClick={onClose} />;
  if (!schedule || error instanceof ApiError) {
    return (
      <div className="schedule-pane">
        <div>{back}</div>
        <Waiting error={error} retry={refetch} />
      </div>
    );
  }
  const { name, description, build, trigger } = schedule.definition as Definition;
  const options = [
    STRATEGIES[build.strategy],
    build.excluded.length > 0 && countOf(build.excluded.length, "exclusion"),
    build.force && "forced",
    build.abort_on_failure && "aborts on failure",
    build.retries > 0 && `up to ${build.retries + 1} attempts, ${formatWait(build.retry_wait_seconds)} apart`,
    `runs as ${schedule.runs_as ?? "a deleted user"}`,
  ];

  return (
    <section className="schedule-pane" aria-label={name}>
      <div className="row">
        {back}
        <h3 className="grow">{name}</h3>
        {(schedule.paused || schedule.server_paused) && <Paused paused={schedule.paused} />}
      </div>
      {description && <p className="schedule-description">{description}</p>}
      {schedule.can_edit && <Actions schedule={schedule} onEdit={() => setEdited(schedule)} onDeleted={onClose} />}
      <InWords {...schedule} trigger={trigger} />
      <div className="schedule-line" role="group" aria-label="Targets">
        {build.datasets.slice(0, NAMED).map((dataset) => (
          <Link key={dataset} to={`/datasets/${dataset}?${new URLSearchParams({ branch: build.branch })}`}>
            <Tag minimal interactive icon="th">
              {schedule.names[dataset] ?? UNNAMED}
            </Tag>
          </Link>
        ))}
        {build.datasets.length > NAMED && `and ${formatCount(build.datasets.length - NAMED)} more`}
      </div>
      <div className="muted">{options.filter(Boolean).join(" · ")}</div>
      {/* Only a user who may build the schedule can see its plan. */}
      {schedule.can_edit ? (
        <Plan build={build} highlight={highlight} />
      ) : (
        <div className="muted">On {build.branch}.</div>
      )}
      <h4>History</h4>
      {schedule.pending && (
        <div role="status">
          It runs again when {schedule.server_paused ? "the server is resumed" : "this run ends"}.
        </div>
      )}
      <History id={id} />
    </section>
  );
}

/** Unless the schedule itself is `paused`, it is the server that is. */
export const Paused = ({ paused }: { paused: boolean }) => (
  <Tag minimal intent="warning" icon="pause">
    {paused ? "Paused" : "Server paused"}
  </Tag>
);

function Actions({ schedule, onEdit, onDeleted }: { schedule: Schedule; onEdit: () => void; onDeleted: () => void }) {
  const [confirms, setConfirms] = useState(false);
  const acting = useMutation({ mutationFn: (act: () => Promise<unknown>) => act(), onSuccess: refetchSchedules });
  const path = pathOf(schedule.id);
  const button = (act: () => Promise<unknown>) => ({ disabled: acting.isPending, onClick: () => acting.mutate(act) });
  return (
    <div className="row">
      <Button size="small" icon="play" text="Run now" {...button(() => api.POST("/api/schedules/{id}/runs", path))} />
      <Button
        size="small"
        icon={schedule.paused ? "repeat" : "pause"}
        text={schedule.paused ? "Resume" : "Pause"}
        {...button(() => api.PUT("/api/schedules/{id}/paused", { ...path, body: { paused: !schedule.paused } }))}
      />
      <Button size="small" icon="edit" text="Edit" onClick={onEdit} />
      <span className="grow" />
      <Button size="small" variant="minimal" icon="trash" aria-label="Delete" onClick={() => setConfirms(true)} />
      <Alert
        isOpen={confirms}
        canEscapeKeyCancel
        intent="danger"
        cancelButtonText="Cancel"
        confirmButtonText="Delete"
        onClose={() => setConfirms(false)}
        onConfirm={() => acting.mutate(() => api.DELETE("/api/schedules/{id}", path).then(onDeleted))}
      >
        Delete {schedule.definition.name} and its history? Its builds and datasets stay.
      </Alert>
    </div>
  );
}
