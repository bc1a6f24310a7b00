import { Button, HTMLSelect, InputGroup, NonIdealState, Tag } from "@blueprintjs/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useNavigate, useSearchParams } from "react-router";

import { api, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";
import { Failed } from "../api/Failed";
import { branchOf } from "../jobs/job";
import { ResourcePicker } from "../resources/picker/ResourcePicker";
import { useResource } from "../resources/useResource";
import { Page } from "../shell/Page";
import { Waiting } from "../table/Notice";
import "../ui/list.css";
import { formatCount, fullTime, relativeTime } from "../ui/time";
import { elapsed, isActive, useNow } from "./builds";
import { CountsBar, labelOf, Status } from "./Status";

type Filter = Record<string, string>;

const STATUSES = ["running", "queued", "succeeded", "failed", "canceled"];
const CHOICES = {
  status: [{ value: "", label: "Any status" }, ...STATUSES.map((value) => ({ value, label: labelOf(value) }))],
  kind: [
    { value: "", label: "Any kind" },
    { value: "interactive", label: "Interactive" },
    { value: "batch", label: "Batch" },
    { value: "scheduled", label: "Scheduled" },
  ],
};

export function BuildsPage() {
  const [search, setSearch] = useSearchParams();
  const query: Filter = Object.fromEntries(search);
  const { before, ...filter } = query;
  const page = useQuery({
    queryKey: ["builds", "list", query],
    queryFn: live(() => api.GET("/api/builds", { params: { query } })),
    placeholderData: keepPreviousData,
  });
  const change = (to: Filter) =>
    setSearch(
      Object.entries({ ...filter, ...to }).filter(([, value]) => value),
      { replace: true },
    );
  const builds = page.data?.items;

  return (
    <Page title="Builds">
      <div className="list-bar row">
        <h1>Builds</h1>
        <Filters filter={filter} onChange={change} />
        <span className="grow" />
        {before && <Button variant="minimal" icon="chevron-backward" text="Newest" onClick={() => setSearch(filter)} />}
        <Button
          variant="minimal"
          endIcon="chevron-right"
          text="Older"
          disabled={!page.data?.more}
          onClick={() => setSearch({ ...filter, before: String(builds!.at(-1)!.id) })}
        />
      </div>
      {!builds ? (
        page.error ? (
          <Failed error={page.error} retry={page.refetch} />
        ) : (
          <Waiting retry={page.refetch} />
        )
      ) : builds.length > 0 ? (
        <Rows key={before} builds={builds} />
      ) : search.size > 0 ? (
        <NonIdealState icon="filter" iconSize={32} title="No build matches" />
      ) : (
        <NonIdealState icon="build" iconSize={32} title="No builds yet" description="Run a node, or build a dataset." />
      )}
    </Page>
  );
}

function Filters({ filter, onChange }: { filter: Filter; onChange: (to: Filter) => void }) {
  const [isPicking, setPicking] = useState(false);
  const dataset = useResource(filter.dataset).data;
  return (
    <>
      {Object.entries(CHOICES).map(([name, options]) => (
        <HTMLSelect
          key={name}
          aria-label={name === "kind" ? "Kind" : "Status"}
          options={options}
          value={filter[name] ?? ""}
          onChange={(event) => onChange({ [name]: event.target.value })}
        />
      ))}
      {Object.entries({ user: "User", branch: "Branch" }).map(([name, label]) => (
        <InputGroup
          key={name}
          className="builds-filter"
          placeholder={label}
          aria-label={label}
          maxLength={100}
          defaultValue={filter[name]}
          onValueChange={(value) => onChange({ [name]: value.trim() })}
        />
      ))}
      {filter.dataset ? (
        <Tag minimal size="large" icon="th" onRemove={() => onChange({ dataset: "" })}>
          {dataset?.name ?? "Dataset"}
        </Tag>
      ) : (
        <Button icon="th" text="Dataset…" onClick={() => setPicking(true)} />
      )}
      {isPicking && (
        <ResourcePicker
          title="Show the builds of"
          kinds={["dataset"]}
          confirmText="Show builds"
          onPick={([{ id }]) => {
            onChange({ dataset: id });
            setPicking(false);
          }}
          onClose={() => setPicking(false)}
        />
      )}
    </>
  );
}

function Rows({ builds }: { builds: Schemas["BuildRow"][] }) {
  const navigate = useNavigate();
  const now = useNow(true);
  return (
    <div className="list-scroll">
      <table className="list-table" aria-label="Builds">
        <thead>
          <tr>
            <th style={{ width: 110 }}>Status</th>
            <th>Build</th>
            <th style={{ width: 100 }}>Jobs</th>
            <th style={{ width: "18%" }}>Kind</th>
            <th style={{ width: "12%" }}>Branch</th>
            <th style={{ width: "10%" }}>User</th>
            <th style={{ width: 110 }}>Started</th>
            <th style={{ width: 90 }}>Took</th>
          </tr>
        </thead>
        <tbody>
          {builds.map((build) => {
            const others = Object.values(build.counts).reduce((sum, count) => sum + count, -1);
            return (
              <tr
                key={build.id}
                onClick={(event) => event.target instanceof HTMLAnchorElement || navigate(`/builds/${build.id}`)}
              >
                <td>
                  <Status status={build.status} />
                </td>
                <td>
                  <span className="muted">#{build.id}</span> <Link to={`/builds/${build.id}`}>{build.last_job}</Link>
                  {others > 0 && <span className="muted"> and {formatCount(others)} more</span>}
                </td>
                <td>
                  <CountsBar counts={build.counts} />
                </td>
                <td>
                  {build.schedule ? (
                    <Link to={`/schedules/${build.schedule.id}`}>{build.schedule.name}</Link>
                  ) : build.interactive ? (
                    "Interactive"
                  ) : (
                    "Batch"
                  )}
                </td>
                <td>{branchOf(build)}</td>
                <td>{build.user}</td>
                <td title={fullTime(build.created_at)}>{relativeTime(build.created_at, now)}</td>
                <td className={isActive(build) ? "muted" : ""}>{elapsed(build.created_at, build.finished_at, now)}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
