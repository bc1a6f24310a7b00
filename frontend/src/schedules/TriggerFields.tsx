import { Button, HTMLSelect, InputGroup } from "@blueprintjs/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, data, type Schemas } from "../api/client";
import { errorMessage } from "../ui/toast";
import { DatasetList, type Picking } from "./DatasetList";
import { type Condition, formatTime, newCondition, PAGE, type Trigger, UNNAMED, useSchedules } from "./schedules";
import { TimeFields } from "./TimeFields";

const KINDS = [
  { value: "time", label: "At a specific time" },
  { value: "data", label: "When inputs update" },
  { value: "logic", label: "On new logic" },
  { value: "schedule", label: "After another schedule" },
];
const MODES = [
  { value: "any", label: "Any of these triggers" },
  { value: "all", label: "All of these triggers" },
];

export const isComplete = ({ conditions }: Trigger) => conditions.every((one) => !("schedule" in one) || one.schedule);

interface Props {
  trigger: Trigger;
  /** This is the schedule that is being edited, which can't follow itself. */
  own?: string;
  picking: Picking;
  onChange: (trigger: Trigger) => void;
}

export function TriggerFields({ trigger, own, picking, onChange }: Props) {
  const { conditions } = trigger;
  const wording = useQuery({
    queryKey: ["schedule wording", trigger],
    queryFn: async () => ({ trigger, ...(await data(api.POST("/api/schedules/wording", { body: trigger }))) }),
    placeholderData: keepPreviousData,
    enabled: isComplete(trigger),
  });
  const replace = (at: number, ...others: Condition[]) =>
    onChange({ ...trigger, conditions: [...conditions.slice(0, at), ...others, ...conditions.slice(at + 1)] });

  return (
    <>
      {conditions.length > 1 && (
        <HTMLSelect
          aria-label="Combine triggers"
          options={MODES}
          value={trigger.mode}
          onChange={(event) => onChange({ ...trigger, mode: event.target.value as Trigger["mode"] })}
        />
      )}
      {conditions.map((condition, at) => (
        <div key={at} className="schedule-condition" role="group" aria-label={`Trigger ${at + 1}`}>
          <div className="row">
            <HTMLSelect
              fill
              aria-label="Trigger"
              options={KINDS}
              value={condition.kind}
              onChange={(event) => replace(at, newCondition(event.target.value as NonNullable<Condition["kind"]>))}
            />
            {conditions.length > 1 && (
              <Button variant="minimal" icon="cross" aria-label="Remove the trigger" onClick={() => replace(at)} />
            )}
          </div>
          {"cron" in condition && <TimeFields time={condition} onChange={(time) => replace(at, time)} />}
          {condition.kind === "data" && (
            <DatasetList
              label="Datasets to watch"
              empty="Any input, or only:"
              ids={condition.datasets ?? []}
              picking={picking}
              onChange={(datasets) => replace(at, { kind: "data", datasets })}
            />
          )}
          {"schedule" in condition && (
            <OtherSchedule
              id={condition.schedule}
              own={own}
              picking={picking}
              onChange={(schedule) => replace(at, { kind: "schedule", schedule })}
            />
          )}
        </div>
      ))}
      <div>
        <Button
          size="small"
          variant="minimal"
          icon="plus"
          text="Add a trigger"
          onClick={() => replace(conditions.length, newCondition("data"))}
        />
      </div>
      {wording.error ? (
        <div className="schedule-problem" role="alert">
          {errorMessage(wording.error)}
        </div>
      ) : (
        isComplete(trigger) && wording.data && <InWords {...wording.data} />
      )}
    </>
  );
}

export function InWords({ words, next_times, trigger }: Schemas["TriggerInWords"] & { trigger: Trigger }) {
  return (
    <div className="schedule-words">
      <b>{words}</b>
      {next_times.length > 0 && (
        <ol className="muted" aria-label="Next times">
          {next_times.map((time) => (
            <li key={time}>{formatTime(time, trigger)}</li>
          ))}
        </ol>
      )}
    </div>
  );
}

function OtherSchedule(props: { id: string; own?: string; picking: Picking; onChange: (id: string) => void }) {
  const { id, own, picking, onChange } = props;
  const [search, setSearch] = useState("");
  const found = useSchedules({ search }).data;
  const others = (found?.items ?? []).filter((schedule) => schedule.id !== own);
  const names = Object.fromEntries(others.map((schedule) => [schedule.id, schedule.definition.name]));
  const choices = { [id]: id ? (picking.names[id] ?? UNNAMED) : "Choose a schedule", ...names };
  return (
    <>
      {(search || (found?.total ?? 0) > PAGE) && (
        <InputGroup leftIcon="search" aria-label="Find a schedule" value={search} onValueChange={setSearch} />
      )}
      <HTMLSelect
        fill
        aria-label="Schedule to follow"
        options={Object.entries(choices).map(([value, label]) => ({ value, label }))}
        value={id}
        onChange={(event) => {
          picking.learn(names);
          onChange(event.target.value);
        }}
      />
    </>
  );
}
