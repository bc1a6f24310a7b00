import { Button, Icon, Spinner } from "@blueprintjs/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { create } from "zustand";

import { data } from "../api/client";
import { goToLine } from "../editor/requests";
import { OfferPackage } from "../environments/OfferPackage";
import { getLog } from "../jobs/job";
import { JobError } from "../jobs/JobError";
import { JobLog } from "../jobs/JobLog";
import { JobSummary } from "../jobs/JobSummary";
import { traitsOf } from "../nodes/kinds";
import { useStatus } from "../nodes/NodeStatus";
import { bestTab, resultOf, type ResultTab } from "../nodes/result";
import { Notice } from "../table/Notice";
import { relativeTime } from "../ui/time";
import { useSession, useWorkbook } from "../workbook-state/context";
import { isActive, type Node, type NodeState } from "../workbook-state/types";
import { Checks } from "./Checks";
import { Preview } from "./Preview";
import { TabbedPane } from "./TabbedPane";
import { Visualizations } from "./Visualizations";

const RUN_TABS = [
  { id: "logs", title: "Logs" },
  { id: "job", title: "Job" },
] as const;

/** This holds the tabs that the user chose, by workbook and node. */
const usePicks = create<Record<string, ResultTab | undefined>>(() => ({}));

function usePickedTab(id: string) {
  const key = `${useSession().id} ${id}`;
  return [usePicks((picks) => picks[key]), (tab: ResultTab) => usePicks.setState({ [key]: tab })] as const;
}

export function Results({ node }: { node: Node }) {
  const state = useWorkbook((workbook) => workbook.states[node.id]);
  return state ? <Loaded node={node} state={state} /> : <div className="node-pane" />;
}

function Loaded({ node, state }: { node: Node; state: NodeState }) {
  const status = useStatus(node.id);
  const isRunning = isActive(state.job);
  // During a run, the result before it stays on the screen.
  const [before, setBefore] = useState(state);
  if (!isRunning && before !== state) setBefore(state);
  const shown = isRunning ? { ...state, job: before.job } : state;
  const { job } = shown;
  const result = resultOf(node, shown);

  const printed = useQuery({
    queryKey: ["job", job?.id, "printed"],
    queryFn: async () => (await data(getLog(job!.id, 0))).offset > 0,
    enabled: result.kind === "nothing" && job?.status === "succeeded",
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
  const [picked, pick] = usePickedTab(node.id);
  const tab = picked ?? bestTab(node, result, job, Boolean(printed.data));
  const hasContent = !["none", "hidden"].includes(result.kind);
  const hasEndedBadly = status.name === "failed" || status.name === "stopped";
  const isOld = hasContent && (isRunning || hasEndedBadly || status.name === "stale");
  const failed = status.name === "failed" && state.job?.failure ? state.job : null;
  const isOfRun = tab === "logs" || tab === "job" || tab === "checks";
  const isOnlyError = failed && !hasContent && !isOfRun && !(tab === "visualizations" && failed.plots.length);

  return (
    <TabbedPane
      label="Result"
      tab={tab}
      onChange={pick}
      tabs={[
        { id: "preview", title: "Preview" },
        { id: "visualizations", title: "Visualizations", count: job?.plots.length },
        ...(traitsOf(node).isOutput && state.dataset ? [{ id: "checks" as const, title: "Checks" }] : []),
        ...(traitsOf(node).isImport ? [] : RUN_TABS),
      ]}
    >
      {failed && tab !== "job" && (
        <div className={`node-failure ${isOnlyError ? "alone" : ""}`}>
          {status.text !== "Failed" && <div className="node-banner muted">The code has changed since this error.</div>}
          <JobError job={failed} onGo={goToLine} />
          <OfferPackage job={failed} />
        </div>
      )}
      {isOld && !(isOfRun && (isRunning || hasEndedBadly)) && <OldResult node={node} state={state} />}
      {!isOnlyError && (
        <div className="node-result" data-old={isOld && !isOfRun}>
          {tab === "preview" && <Preview node={node} result={result} />}
          {tab === "visualizations" && <Visualizations node={node} result={result} job={job} />}
          {tab === "checks" && state.dataset && <Checks id={state.dataset.id} />}
          {tab === "logs" &&
            (state.job ? <JobLog job={state.job} /> : <Notice>What it prints appears here when it runs.</Notice>)}
          {tab === "job" &&
            (state.job ? (
              <div className="node-job">
                <JobSummary key={state.job.id} id={state.job.id} />
              </div>
            ) : (
              <Notice>It has not run yet.</Notice>
            ))}
        </div>
      )}
    </TabbedPane>
  );
}

/** Says why the result below is not the current one. */
function OldResult({ node: { id }, state: { job, dataset } }: { node: Node; state: NodeState }) {
  const session = useSession();
  const { name, text, detail } = useStatus(id);
  const canRun = useWorkbook((state) => !state.info?.cannot_run);
  const written = dataset?.updated_at ? `, written ${relativeTime(dataset.updated_at)}` : "";
  const reason = name === "stale" ? `Out of date. ${detail}` : `${text}. This is the earlier result${written}.`;
  return (
    <div className="node-banner row" role="note" aria-label="Old result" data-status={name}>
      {isActive(job) ? <Spinner size={12} /> : <Icon icon="outdated" size={12} intent="warning" />}
      <span className="grow ellipsis" title={reason}>
        {reason}
      </span>
      {canRun && !isActive(job) && (
        <Button
          size="small"
          variant="minimal"
          intent="primary"
          text="Run again"
          onClick={() => session.run("nodes", [id])}
        />
      )}
    </div>
  );
}
