import { Button, ButtonGroup, HTMLSelect, InputGroup } from "@blueprintjs/core";
import { useState } from "react";

import type { Schemas } from "../api/client";
import { type Frequency, fromCron, MONTH_DAYS, STEPS, toCron, USUAL } from "./frequency";
import { ZoneSelect } from "./ZoneSelect";

type AtTime = Schemas["AtTime"];

const UNITS = [
  ...["minute", "hour", "day", "week", "month"].map((value) => ({ value, label: `By ${value}` })),
  { value: "cron", label: "Cron" },
];
const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const upTo = (count: number) =>
  Array.from({ length: count }, (_, value) => ({ value, label: `${value}`.padStart(2, "0") }));

export function TimeFields({ time, onChange }: { time: AtTime; onChange: (time: AtTime) => void }) {
  const [prefersCron, setPrefersCron] = useState(() => !fromCron(time.cron));
  const frequency = prefersCron ? undefined : fromCron(time.cron);
  const change = (to: Partial<Frequency>) => onChange({ ...time, cron: toCron({ ...USUAL, ...frequency, ...to }) });

  function setUnit(unit: string) {
    setPrefersCron(unit === "cron");
    if (unit !== "cron") change({ unit: unit as Frequency["unit"], every: 1 });
  }

  return (
    <div className="schedule-line">
      <HTMLSelect
        aria-label="Frequency"
        options={UNITS}
        value={frequency?.unit ?? "cron"}
        onChange={(event) => setUnit(event.target.value)}
      />
      {frequency ? (
        <Simple frequency={frequency} change={change} />
      ) : (
        <InputGroup
          className="grow"
          inputClassName="mono"
          aria-label="Cron expression"
          title="minute, hour, day of month, month, day of week"
          value={time.cron}
          onValueChange={(cron) => onChange({ ...time, cron })}
        />
      )}
      <ZoneSelect zone={time.zone!} onChange={(zone) => onChange({ ...time, zone })} />
    </div>
  );
}

function Simple({ frequency, change }: { frequency: Frequency; change: (to: Partial<Frequency>) => void }) {
  const { unit, weekdays } = frequency;
  const number = (field: "every" | "minute" | "hour", label: string, options: number[] | ReturnType<typeof upTo>) => (
    <HTMLSelect
      aria-label={label}
      options={options}
      value={frequency[field]}
      onChange={(event) => change({ [field]: Number(event.target.value) })}
    />
  );
  const minute = number("minute", "Minute", upTo(60));
  function toggle(day: number) {
    const days = weekdays.includes(day) ? weekdays.filter((other) => other !== day) : [...weekdays, day];
    if (days.length > 0) change({ weekdays: days });
  }

  if (unit === "minute") return <span className="row">every {number("every", "Every", STEPS.minute)} min</span>;
  if (unit === "hour") {
    return (
      <>
        <span className="row">every {number("every", "Every", STEPS.hour)} h</span>
        <span className="row">at {minute} past</span>
      </>
    );
  }
  return (
    <>
      {unit === "week" && (
        <ButtonGroup size="small">
          {[1, 2, 3, 4, 5, 6, 0].map((day) => (
            <Button
              key={day}
              text={WEEKDAYS[day]}
              intent={weekdays.includes(day) ? "primary" : "none"}
              aria-pressed={weekdays.includes(day)}
              onClick={() => toggle(day)}
            />
          ))}
        </ButtonGroup>
      )}
      {unit === "month" && (
        <HTMLSelect
          aria-label="Day of the month"
          options={MONTH_DAYS.map((value) => ({ value, label: value === "L" ? "Last day" : `Day ${value}` }))}
          value={frequency.day}
          onChange={(event) => change({ day: event.target.value })}
        />
      )}
      <span className="row">
        at {number("hour", "Hour", upTo(24))}:{minute}
      </span>
    </>
  );
}
