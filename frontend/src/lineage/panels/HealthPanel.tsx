import { Button } from "@blueprintjs/core";
import { useState } from "react";
import { Link } from "react-router";

import { api } from "../../api/client";
import { type Definition, useChange } from "../../health/api";
import { blankCheck, CheckForm } from "../../health/CheckForm";
import { GroupSelect } from "../../health/GroupDialogs";
import { Line } from "../../health/RuleFields";
import { StatusLabel } from "../../health/status";
import { Refusal } from "../../ui/Refusal";
import { countOf } from "../../ui/time";
import { showToast } from "../../ui/toast";
import { useReportChanged } from "../../ui/useCarefulClose";
import { selectedNodes, useExplorer, useLineage } from "../state/explorer";

const MAX_LISTED = 100;

export function HealthPanel() {
  const explorer = useExplorer();
  const graph = useLineage((state) => state.graph);
  const selection = useLineage((state) => state.selection);
  const view = useLineage((state) => state.view);
  const [changed, setDefinition] = useState<Definition>();
  useReportChanged(!!changed);
  const [group, setGroup] = useState<string | null>(null);
  const nodes = selectedNodes({ graph, selection }).filter((node) => node.kind === "dataset");
  const datasets = nodes.map((node) => node.id);
  const isExport = nodes.some((node) => node.is_export);
  const definition = changed ?? blankCheck(isExport);
  const branches = [view.branch, ...view.fallbacks];
  const targets = countOf(datasets.length, "dataset");
  const adding = useChange(
    async () => {
      await api.POST("/api/health/checks", {
        body: { datasets, branches, definitions: [definition], group_id: group },
      });
      showToast({ message: `Added the check to ${targets}.`, icon: "tick" });
      explorer.setColoring("health");
      await explorer.load();
    },
    { showsItsOwnError: true },
  );
  if (!datasets.length) return <p className="muted">Select datasets to add a check to all of them.</p>;
  return (
    <>
      <form
        className="health-stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (!adding.isPending) adding.mutate();
        }}
      >
        <CheckForm
          definition={definition}
          onChange={setDefinition}
          dataset={datasets[0]}
          branches={branches}
          isExport={isExport}
        >
          <Line label="Group">
            <GroupSelect value={group} onChange={setGroup} near={datasets[0]} />
          </Line>
        </CheckForm>
        <Refusal error={adding.error} />
        <Button type="submit" intent="primary" text={`Add check to ${targets}`} loading={adding.isPending} />
      </form>
      {nodes.slice(0, MAX_LISTED).map(({ id, name, health, data }) => (
        <div key={id} className="row">
          <Link
            className="grow ellipsis"
            to={`/datasets/${id}?${new URLSearchParams({ tab: "health", ...(data && { branch: data.branch }) })}`}
          >
            {name}
          </Link>
          {health ? <StatusLabel status={health} /> : <span className="muted">No checks</span>}
        </div>
      ))}
    </>
  );
}
