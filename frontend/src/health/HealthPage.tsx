import {
  Button,
  Callout,
  Checkbox,
  HTMLSelect,
  Icon,
  InputGroup,
  NonIdealState,
  SegmentedControl,
  Tag,
} from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { NavLink, useNavigate, useParams } from "react-router";

import { api } from "../api/client";
import { live } from "../api/liveQuery";
import { Failed } from "../api/Failed";
import { Page } from "../shell/Page";
import { Waiting } from "../table/Notice";
import { openDialog } from "../ui/dialogs";
import { Pager } from "../ui/Pager";
import { formatCount, fullTime } from "../ui/time";
import { at, HEALTH, type Status, useChange, useChecks, useGroups } from "./api";
import { KindOptions } from "./CheckForm";
import { CheckTable, useParameter } from "./CheckTable";
import { digestInWords } from "./digest";
import { GroupDialog, SnoozeDialog } from "./GroupDialogs";
import { BAD, sumOf } from "./status";
import { WatchMenu } from "./WatchMenu";

const PAGE_SIZE = 100;
const VIEWS: Record<string, Status[] | undefined> = {
  All: undefined,
  Failing: BAD,
  Passing: ["passing"],
  Waiting: ["waiting"],
  Paused: ["paused"],
};

export function HealthPage() {
  const { id } = useParams();
  return (
    <Page title="Data Health" resourceId={id}>
      <div className="health-page">
        <Groups />
        <div className="health" key={id}>
          {id && <GroupHeader id={id} />}
          <Checks group={id} />
        </div>
      </div>
    </Page>
  );
}

function Groups() {
  const navigate = useNavigate();
  const create = () => openDialog(<GroupDialog onCreated={(id) => navigate(`/health/groups/${id}`)} />);
  return (
    <nav className="shell-nav" aria-label="Check groups">
      <NavLink end to="/health" className="row">
        All checks
      </NavLink>
      <h4 className="muted">Groups</h4>
      {useGroups().data?.map(({ id, name, counts, snoozed_until }) => (
        <NavLink key={id} to={`/health/groups/${id}`} className="row">
          <span className="grow ellipsis">{name}</span>
          {snoozed_until && <Icon icon="moon" size={12} title="Snoozed" />}
          {sumOf(counts, BAD) > 0 && <Tag round minimal intent="danger" children={sumOf(counts, BAD)} />}
        </NavLink>
      ))}
      <Button fill variant="minimal" alignText="start" icon="plus" text="Create Group" onClick={create} />
    </nav>
  );
}

function GroupHeader({ id }: { id: string }) {
  const { data: group, error } = useQuery({
    queryKey: [HEALTH, "group", id],
    queryFn: live(() => api.GET("/api/health/groups/{id}", at(id))),
  });
  const waking = useChange(() =>
    api.POST("/api/health/groups/{id}/snooze", { ...at(id), body: { hours: 0, reason: "" } }),
  );
  if (!group || error) return null;
  return (
    <header className="health-group health-stack">
      <div className="row">
        <h2 className="grow ellipsis">{group.name}</h2>
        <WatchMenu id={id} withDigest />
        {group.can_edit && (
          <>
            <Button icon="moon" text="Snooze" onClick={() => openDialog(<SnoozeDialog group={group} />)} />
            <Button icon="edit" text="Edit group" onClick={() => openDialog(<GroupDialog group={group} />)} />
          </>
        )}
      </div>
      {group.description && <span>{group.description}</span>}
      <span className="muted">
        {digestInWords(group.digest_cron, group.digest_zone)} · Watched by {group.watchers.join(", ") || "nobody"}
      </span>
      {group.snoozed_until && (
        <Callout compact icon={null} intent="warning" className="row">
          <span className="grow">
            Snoozed until {fullTime(group.snoozed_until)} by {group.snooze_reason}
          </span>
          {group.can_edit && <Button size="small" text="End snooze" onClick={() => waking.mutate()} />}
        </Callout>
      )}
    </header>
  );
}

function Checks({ group }: { group?: string }) {
  const [view, setView] = useParameter("status");
  const [kind, setKind] = useParameter("kind");
  const [watched, setWatched] = useParameter("watched");
  const [search, setSearch] = useState("");
  const filter = { group, kind, search, watched: !!watched, status: VIEWS[view] };
  const filterKey = JSON.stringify(filter);
  const [page, setPage] = useState({ filterKey, offset: 0 });
  const offset = page.filterKey === filterKey ? page.offset : 0;
  const list = useChecks({ ...filter, offset, limit: PAGE_SIZE });
  if (list.error) return <Failed error={list.error} retry={list.refetch} />;
  if (!list.data) return <Waiting retry={list.refetch} />;
  const { checks, counts, total } = list.data;
  const isFiltered = kind || search || watched || sumOf(counts) > 0;
  const where = group
    ? "Under All checks, open a check and choose this group in its Groups menu."
    : "Add them on a dataset's Health tab, or to many at once in Data Lineage.";
  return (
    <>
      <div className="list-bar row">
        {!group && <h1>Data Health</h1>}
        <SegmentedControl
          size="small"
          aria-label="Status"
          options={Object.entries(VIEWS).map(([value, statuses]) => ({
            value,
            label: `${value} ${formatCount(sumOf(counts, statuses))}`,
          }))}
          value={view || "All"}
          onValueChange={setView}
        />
        <InputGroup
          className="grow"
          leftIcon="search"
          placeholder="Dataset or check"
          aria-label="Find a dataset or check"
          value={search}
          onValueChange={setSearch}
        />
        <HTMLSelect aria-label="Kind" value={kind} onChange={({ target }) => setKind(target.value)}>
          <option value="">Any kind</option>
          <KindOptions />
        </HTMLSelect>
        <Checkbox label="Watched" checked={!!watched} onChange={() => setWatched(watched ? "" : "1")} />
      </div>
      <CheckTable checks={checks} withDataset>
        {total === 0 && (
          <NonIdealState
            icon="pulse"
            iconSize={32}
            title={isFiltered ? "No check matches" : "No checks yet"}
            description={isFiltered ? undefined : where}
          />
        )}
        <Pager size={PAGE_SIZE} offset={offset} total={total} onChange={(offset) => setPage({ filterKey, offset })} />
      </CheckTable>
    </>
  );
}
