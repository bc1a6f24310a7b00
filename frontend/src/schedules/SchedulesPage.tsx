import { Button, InputGroup, NonIdealState, Tag } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useNavigate, useParams } from "react-router";

import { api } from "../api/client";
import { live } from "../api/liveQuery";
import { labelOf, Status } from "../builds/Status";
import { MASTER } from "../resources/useDataset";
import { Page } from "../shell/Page";
import { useServerPause } from "../shell/useServerPause";
import { Waiting } from "../table/Notice";
import { LeavingGuard } from "../ui/LeavingGuard";
import "../ui/list.css";
import { Pager } from "../ui/Pager";
import { fullTime, relativeTime } from "../ui/time";
import { OnFormChanged } from "../ui/useCarefulClose";
import { ScheduleForm } from "./ScheduleForm";
import { formatTime, newDefinition, PAGE, type Schedule, useSchedules } from "./schedules";
import "./schedules.css";
import { Paused, ScheduleView } from "./ScheduleView";

export function SchedulesPage() {
  const { id } = useParams();
  const navigate = useNavigate();
  const [query, setQuery] = useState({ search: "", offset: 0 });
  const { data: found, error, refetch } = useSchedules(query);
  const [isChanged, setChanged] = useState(false);
  const open = (to = "") => navigate(`/schedules/${to}`);

  return (
    <Page title="Schedules">
      <div className="list-bar row">
        <h1>Schedules</h1>
        <InputGroup
          leftIcon="search"
          placeholder="Find a schedule"
          aria-label="Find a schedule"
          maxLength={200}
          onValueChange={(search) => setQuery({ search, offset: 0 })}
        />
        <Pager
          size={PAGE}
          offset={query.offset}
          total={found?.total ?? 0}
          onChange={(offset) => setQuery({ ...query, offset })}
        />
        <span className="grow" />
        <Heartbeats />
        <Button intent="primary" icon="plus" text="Create new schedule" onClick={() => open("new")} />
      </div>
      <div className="schedules-body">
        <div className="list-scroll">
          {!found ? (
            <Waiting error={error} retry={refetch} />
          ) : found.total > 0 ? (
            <Rows schedules={found.items} selected={id} onOpen={open} />
          ) : (
            <NonIdealState
              icon="calendar"
              iconSize={32}
              title={query.search ? "No schedule matches" : "No schedules yet"}
              description="A schedule builds datasets at set times, or when their inputs update."
            />
          )}
        </div>
        {id && (
          <aside className="schedule-scroll" key={id}>
            <OnFormChanged value={setChanged}>
              {id === "new" ? (
                <ScheduleForm
                  initial={newDefinition({ datasets: {}, branch: MASTER, fallbacks: [] })}
                  names={{}}
                  onClose={(saved) => navigate(`/schedules/${saved?.id ?? ""}`, { state: { kept: true } })}
                />
              ) : (
                <ScheduleView id={id} onClose={() => open()} />
              )}
            </OnFormChanged>
          </aside>
        )}
      </div>
      <LeavingGuard isChanged={isChanged}>This schedule has changes that are not saved.</LeavingGuard>
    </Page>
  );
}

function Rows({
  schedules,
  selected,
  onOpen,
}: {
  schedules: Schedule[];
  selected?: string;
  onOpen: (id: string) => void;
}) {
  return (
    <table className="list-table" aria-label="Schedules">
      <thead>
        <tr>
          <th style={{ width: "24%" }}>Name</th>
          <th>When</th>
          <th style={{ width: 210 }}>Last run</th>
          {!selected && <th style={{ width: 220 }}>Next</th>}
          {!selected && <th style={{ width: "9%" }}>Branch</th>}
        </tr>
      </thead>
      <tbody>
        {schedules.map(({ id, definition, words, last_run: run, paused, server_paused, next_times: [next] }) => (
          <tr
            key={id}
            aria-current={id === selected}
            onClick={(event) => event.target instanceof HTMLAnchorElement || onOpen(id)}
          >
            <td>
              <Link to={`/schedules/${id}`}>{definition.name}</Link>
            </td>
            <td title={words}>
              {(paused || server_paused) && <Paused paused={paused} />} {words}
            </td>
            <td>
              {run ? (
                <Status status={run.status} text={`${labelOf(run.status)}, ${relativeTime(run.started_at)}`} />
              ) : (
                <span className="muted">Never</span>
              )}
            </td>
            {!selected && <td>{next && formatTime(next, definition.trigger)}</td>}
            {!selected && <td>{definition.build.branch}</td>}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Shows the scheduler's heartbeat always, and those of the engine's other tasks when something is wrong. */
function Heartbeats() {
  const isPaused = useServerPause();
  const query = useQuery({
    queryKey: ["heartbeats"],
    queryFn: live(() => api.GET("/api/heartbeats")),
  });
  if (query.error || query.data?.length === 0)
    return (
      <Tag minimal intent="danger">
        Scheduler not running
      </Tag>
    );
  return query.data?.map(({ name, at, alive, stuck, error, error_at }) => {
    if (!stuck && !error_at && name !== "scheduler") return null;
    const usual = isPaused ? "paused" : "running";
    const trouble = stuck ? `stuck since ${fullTime(at)}` : "not running";
    const state = !alive ? trouble : error_at ? `failed ${relativeTime(error_at)}` : usual;
    return (
      <Tag
        key={name}
        minimal
        role="status"
        icon="pulse"
        intent={!alive ? "danger" : error_at || isPaused ? "warning" : "success"}
        htmlTitle={error || undefined}
      >
        {name[0].toUpperCase() + name.slice(1)} {state}
      </Tag>
    );
  });
}
