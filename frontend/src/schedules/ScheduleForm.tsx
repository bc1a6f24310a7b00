import { Button, Checkbox, HTMLSelect, InputGroup, TextArea } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { useMe } from "../api/me";
import { GuardedButton } from "../ui/GuardedButton";
import { Refusal } from "../ui/Refusal";
import { useReportChanged } from "../ui/useCarefulClose";
import { DatasetList, type Picking } from "./DatasetList";
import { type Highlighter, Plan } from "./Plan";
import {
  type Build,
  type Definition,
  type Names,
  refetchSchedules,
  save,
  type Schedule,
  STRATEGIES,
} from "./schedules";
import { isComplete, TriggerFields } from "./TriggerFields";

const RETRIES = Array.from({ length: 11 }, (_, count) => count);
const WAITS = [0, 10, 30, 60, 120, 300, 600, 1800, 3600];

interface Props {
  initial: Definition;
  names: Names;
  /** This is the schedule as it was when the form opened. */
  existing?: Schedule;
  selection?: Names;
  highlight?: Highlighter;
  /** This gets the saved schedule, unless the form was canceled. */
  onClose: (saved?: Schedule) => void;
}

export function ScheduleForm({ initial, names: known, existing, selection, highlight, onClose }: Props) {
  const me = useMe();
  const [definition, setDefinition] = useState(initial);
  const [names, setNames] = useState(known);
  const [opened] = useState(initial);
  useReportChanged(JSON.stringify(definition) !== JSON.stringify(opened));
  const saving = useMutation({
    mutationFn: () => save(definition, existing),
    async onSuccess(saved) {
      await refetchSchedules();
      onClose(saved);
    },
    meta: { showsItsOwnError: true },
  });
  const { name, description, build, trigger } = definition;
  const change = (to: Partial<Definition>) => setDefinition({ ...definition, ...to });
  const changeBuild = (to: Partial<Build>) => change({ build: { ...build, ...to } });
  const excludable = Object.entries(selection ?? {}).filter(([id]) => !build.datasets.includes(id));
  const picking: Picking = { names, selection, learn: (more) => setNames({ ...names, ...more }) };

  return (
    <div className="schedule-pane" role="form" aria-label="Schedule">
      <InputGroup
        autoFocus
        placeholder="Name"
        aria-label="Name"
        maxLength={200}
        value={name}
        onValueChange={(name) => change({ name })}
      />
      <TextArea
        fill
        rows={2}
        placeholder="Description"
        aria-label="Description"
        maxLength={5000}
        value={description}
        onChange={(event) => change({ description: event.target.value })}
      />
      <h4>What to build</h4>
      <DatasetList
        label="Targets"
        empty="No targets"
        ids={build.datasets}
        picking={picking}
        onChange={(datasets) => changeBuild({ datasets })}
      />
      <HTMLSelect
        fill
        aria-label="Build strategy"
        options={Object.entries(STRATEGIES).map(([value, label]) => ({ value, label }))}
        value={build.strategy}
        onChange={(event) => changeBuild({ strategy: event.target.value as Build["strategy"] })}
      />
      <DatasetList
        label="Exclusions"
        empty="No exclusions"
        ids={build.excluded}
        picking={{ ...picking, selection: Object.fromEntries(excludable) }}
        onChange={(excluded) => changeBuild({ excluded })}
      />
      <Plan build={build} highlight={highlight} />
      <h4>When to build</h4>
      <TriggerFields
        trigger={trigger}
        own={existing?.id}
        picking={picking}
        onChange={(trigger) => change({ trigger })}
      />
      <Advanced build={build} onChange={changeBuild} />
      <div className="schedule-footer">
        <Refusal error={saving.error} />
        <div className="row">
          <span className="muted grow">It will run as {me.username}.</span>
          <Button text="Cancel" onClick={() => onClose()} />
          <GuardedButton
            intent="primary"
            text="Save"
            whyNot={
              (!name.trim() && "Give the schedule a name.") ||
              (build.datasets.length === 0 && "Add a target to build.") ||
              (!isComplete(trigger) && "Choose the schedule that it runs after.")
            }
            loading={saving.isPending}
            onClick={() => saving.mutate()}
          />
        </div>
      </div>
    </div>
  );
}

export const formatWait = (seconds: number) =>
  seconds > 0 && seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;

function Advanced({ build, onChange }: { build: Build; onChange: (to: Partial<Build>) => void }) {
  const waits = [...new Set([...WAITS, build.retry_wait_seconds])].sort((a, b) => a - b);
  return (
    <details>
      <summary>Advanced options</summary>
      <Checkbox
        label="Abort build on failure"
        checked={build.abort_on_failure}
        onChange={(event) => onChange({ abort_on_failure: event.target.checked })}
      />
      <Checkbox
        label="Force build on up-to-date datasets"
        checked={build.force}
        onChange={(event) => onChange({ force: event.target.checked })}
      />
      <div className="schedule-line">
        Retry a failed job
        <HTMLSelect
          aria-label="Retries"
          options={RETRIES}
          value={build.retries}
          onChange={(event) => onChange({ retries: Number(event.target.value) })}
        />
        times,
        <span className="row">
          <HTMLSelect
            aria-label="Wait between attempts"
            disabled={build.retries === 0}
            title={build.retries === 0 ? "With no retries there is nothing to wait for." : undefined}
            options={waits.map((value) => ({ value, label: formatWait(value) }))}
            value={build.retry_wait_seconds}
            onChange={(event) => onChange({ retry_wait_seconds: Number(event.target.value) })}
          />
          apart
        </span>
      </div>
    </details>
  );
}
