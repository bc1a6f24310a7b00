import { Dialog, NonIdealState, Spinner } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";
import { Fragment, useState } from "react";

import { api, data } from "../../api/client";
import { live } from "../../api/liveQuery";
import { Failed } from "../../api/Failed";
import { SessionPackages } from "../../environments/SessionPackages";
import { StateDot } from "../../ui/StateDot";
import { formatDuration, fullTime } from "../../ui/time";
import { errorMessage } from "../../ui/toast";
import { useSession } from "../../workbook-state/context";
import { describeModule, type Module, OWN_WORK } from "../../workbook-state/queue";

const between = (from: string, to: string) => formatDuration(Date.parse(to) - Date.parse(from));

export function SessionHistory({ onClose }: { onClose: () => void }) {
  const { id } = useSession();
  const [chosen, setChosen] = useState<string>();
  const modules = useQuery({
    queryKey: [OWN_WORK, "sessions", id],
    queryFn: live(() => api.GET("/api/workbooks/{id}/sessions", { params: { path: { id } } })),
  });
  const shown = modules.data?.find((module) => module.id === chosen) ?? modules.data?.[0];
  return (
    <Dialog isOpen title="Session history" onClose={onClose} className="sessions">
      <div className="sessions-body">
        {shown ? (
          <>
            <nav aria-label="Sessions">
              {modules.data?.map((module) => (
                <button key={module.id} aria-current={module === shown} onClick={() => setChosen(module.id)}>
                  <span className="row">
                    <span className="mono grow">{module.id.slice(0, 8)}</span>
                    <StateDot {...describeModule(module)} />
                  </span>
                  <span className="muted">{fullTime(module.claimed_at ?? module.created_at)}</span>
                </button>
              ))}
            </nav>
            <SessionDetails module={shown} sessions={modules.data!} />
          </>
        ) : modules.error ? (
          <Failed error={modules.error} retry={modules.refetch} />
        ) : (
          <NonIdealState description={modules.data ? "You have run nothing in this project yet." : <Spinner />} />
        )}
      </div>
    </Dialog>
  );
}

function SessionDetails({ module, sessions }: { module: Module; sessions: Module[] }) {
  const { id, state, created_at, ready_at, claimed_at, stopped_at } = module;
  const log = useQuery({
    queryKey: ["start-up log", id, state],
    queryFn: () => data(api.GET("/api/modules/{id}/log", { params: { path: { id } } })),
  });
  const facts = {
    "Module ID": <span className="mono">{id}</span>,
    Environment: module.environment,
    "Used for": module.interactive ? "Interactive runs" : "A batch build",
    Started: fullTime(created_at),
    Ready: ready_at && `${fullTime(ready_at)}, after ${between(created_at, ready_at)}`,
    "Yours since": claimed_at && fullTime(claimed_at),
    Ended: stopped_at && `${fullTime(stopped_at)}, after ${between(created_at, stopped_at)}`,
    "Why it ended": module.end_reason,
  };
  const absent = state === "starting" ? "The log appears once the module has started." : "It wrote nothing.";
  return (
    <section aria-label="Session">
      <dl className="module-facts">
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <Fragment key={name}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </Fragment>
            ),
        )}
      </dl>
      <SessionPackages id={id} sessions={sessions} />
      <h4>Start-up log</h4>
      <pre aria-label="Start-up log" tabIndex={0}>
        {log.error ? errorMessage(log.error) : log.data && (log.data.text || absent)}
      </pre>
    </section>
  );
}
