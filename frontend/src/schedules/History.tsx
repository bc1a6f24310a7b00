import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";

import { api } from "../api/client";
import { live } from "../api/liveQuery";
import { Status } from "../builds/Status";
import { Waiting } from "../table/Notice";
import { Pager } from "../ui/Pager";
import { fullTime } from "../ui/time";
import { PAGE } from "./schedules";

export function History({ id }: { id: string }) {
  const [offset, setOffset] = useState(0);
  const runs = useQuery({
    queryKey: ["schedules", id, "runs", offset],
    queryFn: live(() => api.GET("/api/schedules/{id}/runs", { params: { path: { id }, query: { offset } } })),
    placeholderData: keepPreviousData,
  });
  if (!runs.data) return <Waiting error={runs.error} retry={runs.refetch} />;
  if (runs.data.total === 0) return <span className="muted">It has not run yet.</span>;
  return (
    <>
      <ul className="schedule-list" aria-label="History">
        {runs.data.items.map((run) => (
          <li key={run.id}>
            <div className="row">
              <Status status={run.status} />
              {run.build_id && <Link to={`/builds/${run.build_id}`}>Build {run.build_id}</Link>}
              <span className="grow" />
              <span className="muted ellipsis">{fullTime(run.started_at)}</span>
            </div>
            <div className="muted schedule-description">
              {run.cause} {run.message}
            </div>
          </li>
        ))}
      </ul>
      <Pager size={PAGE} offset={offset} total={runs.data.total} onChange={setOffset} />
    </>
  );
}
