import { Button, Callout, Checkbox, Radio, RadioGroup, Tag } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { api, ApiError, data, type Schemas } from "../../api/client";
import { GuardedButton } from "../../ui/GuardedButton";
import { Refusal } from "../../ui/Refusal";
import { countOf, formatCount, formatDuration } from "../../ui/time";
import { selectedNodes, useExplorer, useLineage } from "../state/explorer";
import { branchesOf } from "../state/view";
import { BuildProgress } from "./BuildProgress";

type Request = Schemas["BuildRequest"];
type Strategy = NonNullable<Request["strategy"]>;
type Entry = Schemas["PlanEntry"];

interface Proposal {
  request: Request;
  entries: Entry[];
  id: string;
  /** The proposal replaces a plan that no longer held. */
  again: boolean;
}

const STRATEGIES: Record<Strategy, [label: string, hint: string]> = {
  ancestors: ["All ancestor datasets", "The selection, and what is out of date above it."],
  between: ["All transforms in between selected dataset(s)", "The selection, and the paths that link it."],
  selected: ["Selected dataset(s) only", "In dependency order, even through other datasets."],
};
const OUTCOMES = { planned: "Will build", skipped: "Skipped", blocked: "Can't build" };
const MAX_LISTED = 500;
const QUIET = { showsItsOwnError: true };

export function BuildsPanel() {
  const explorer = useExplorer();
  const graph = useLineage((state) => state.graph);
  const selection = useLineage((state) => state.selection);
  const view = useLineage((state) => state.view);
  const build = useLineage((state) => state.build);
  const [strategy, setStrategy] = useState<Strategy>("ancestors");
  const [force, setForce] = useState(false);
  const [full, setFull] = useState(false);
  const planning = useMutation({
    async mutationFn({ request, again = false }: { request: Request; again?: boolean }): Promise<Proposal> {
      const answer = await api.POST("/api/builds/plan", { body: request });
      return { request, again, entries: answer.data!, id: answer.response.headers.get("Flintbook-Plan")! };
    },
    meta: QUIET,
  });
  const datasets = selectedNodes({ graph, selection }).flatMap((node) => (node.kind === "dataset" ? node.id : []));
  const locked = planning.isPending || planning.isSuccess;

  useEffect(() => {
    explorer.set({ locked });
    return () => explorer.set({ locked: false });
  }, [explorer, locked]);

  if (planning.isSuccess) {
    const planAgain = () => planning.mutate({ request: planning.data.request, again: true });
    return <Plan proposal={planning.data} onChanged={planAgain} onClose={planning.reset} />;
  }
  if (build !== null) return <BuildProgress id={build} />;
  return (
    <>
      <div>
        {datasets.length ? <b>{countOf(datasets.length, "dataset")} selected</b> : <b>Select the datasets to build</b>}
        <div className="muted">
          Writes {view.branch}
          {view.fallbacks.length > 0 && `, and falls back on ${view.fallbacks.join(", then ")}`}.
        </div>
      </div>
      <RadioGroup selectedValue={strategy} onChange={(event) => setStrategy(event.currentTarget.value as Strategy)}>
        {Object.entries(STRATEGIES).map(([value, [label, hint]]) => (
          <Radio key={value} value={value}>
            {label}
            <div className="muted">{hint}</div>
          </Radio>
        ))}
      </RadioGroup>
      <Checkbox
        label="Force build on up-to-date datasets"
        checked={force}
        onChange={(event) => setForce(event.target.checked)}
      />
      <Checkbox checked={full} onChange={(event) => setFull(event.target.checked)}>
        Rebuild from all rows
        <div className="muted">The selection starts afresh, in place of the rows that it has gathered.</div>
      </Checkbox>
      <Refusal error={planning.error} />
      <GuardedButton
        intent="primary"
        text="Next"
        whyNot={!datasets.length && "Select a dataset that can be built."}
        loading={planning.isPending}
        onClick={() =>
          planning.mutate({ request: { ...branchesOf(view), datasets, strategy, force, full, excluded: [] } })
        }
      />
    </>
  );
}

function Plan({ proposal, onChanged, onClose }: { proposal: Proposal; onChanged: () => void; onClose: () => void }) {
  const { request, entries } = proposal;
  const explorer = useExplorer();
  const canAdd = useLineage((state) => !state.readOnly && entries.some((entry) => !state.positions[entry.dataset]));
  const planned = entries.filter((entry) => entry.status === "planned");
  const starting = useMutation({
    mutationFn: () => data(api.POST("/api/builds", { params: { query: { plan: proposal.id } }, body: request })),
    onError(error) {
      if (error instanceof ApiError && error.body.new_plan) onChanged();
    },
    onSuccess({ id }) {
      explorer.set({ build: id });
      onClose();
    },
    meta: QUIET,
  });

  useEffect(() => {
    explorer.set({ highlight: Object.fromEntries(entries.map((entry) => [entry.dataset, OUTCOMES[entry.status]])) });
    return () => explorer.set({ highlight: null });
  }, [explorer, entries]);

  const dropping = planned.filter((entry) => entry.drops_rows);
  const listed = [...planned, ...entries.filter((entry) => entry.status !== "planned")];
  return (
    <>
      <div>
        <b>
          {planned.length ? `${countOf(planned.length, "dataset")} to build on ${request.branch}` : "Nothing to build"}
        </b>
        <div className="muted">{STRATEGIES[request.strategy!][0]}</div>
      </div>
      {proposal.again && (
        <Callout compact intent="warning" role="alert">
          The code or the data changed while you were looking, so nothing was built. This is the new plan.
        </Callout>
      )}
      {dropping.length > 0 && (
        <Callout compact intent="warning" role="note">
          This discards the history of {dropping.length === 1 ? dropping[0].name : countOf(dropping.length, "dataset")}.
          Batches that the inputs no longer hold can't be made again. They stay in the dataset's history until retention
          removes them.
        </Callout>
      )}
      <ul className="lineage-list" aria-label="Build plan">
        {listed.slice(0, MAX_LISTED).map(({ dataset, name, status, reason, drops_rows, estimate_seconds: seconds }) => (
          <li key={dataset} className="lineage-entry" data-status={status}>
            <div className="row">
              <b className="ellipsis grow">{name}</b>
              {drops_rows && <Tag minimal intent="warning" children="Discards history" />}
              <span className="muted">
                {status !== "planned"
                  ? OUTCOMES[status]
                  : seconds === null
                    ? "No estimate"
                    : `About ${formatDuration(seconds * 1000)}`}
              </span>
            </div>
            <div className="muted">{reason}</div>
          </li>
        ))}
        {listed.length > MAX_LISTED && <li className="muted">and {formatCount(listed.length - MAX_LISTED)} more</li>}
      </ul>
      <Refusal error={starting.error} />
      <div className="row">
        <Button text="Cancel" onClick={onClose} />
        <span className="grow" />
        <GuardedButton
          text="Add all to graph"
          whyNot={!canAdd && "There is nothing to add."}
          onClick={() => explorer.add(entries.map((entry) => entry.dataset))}
        />
        <GuardedButton
          intent="primary"
          text="Run build"
          whyNot={!planned.length && "The plan has nothing to build."}
          loading={starting.isPending}
          onClick={() => starting.mutate()}
        />
      </div>
    </>
  );
}
