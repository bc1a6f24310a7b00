/** A frequency is a simple way to name a time. The server stores only cron, and the frequency is read back from it. */
export interface Frequency {
  unit: "minute" | "hour" | "day" | "week" | "month";
  every: number;
  minute: number;
  hour: number;
  /** Day 0 is Sunday. */
  weekdays: number[];
  /** The day is 1 to 28, or "L" for the last, so that no month is left out. */
  day: string;
}

/** Only what divides an hour or a day is evenly spaced in cron. */
export const STEPS = { minute: [1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30], hour: [1, 2, 3, 4, 6, 8, 12] };
export const MONTH_DAYS = [...Array.from({ length: 28 }, (_, at) => String(at + 1)), "L"];
export const USUAL: Frequency = { unit: "day", every: 1, minute: 0, hour: 9, weekdays: [1], day: "1" };

export function toCron({ unit, every, minute, hour, weekdays, day }: Frequency): string {
  const step = every === 1 ? "*" : `*/${every}`;
  return {
    minute: `${step} * * * *`,
    hour: `${minute} ${step} * * *`,
    day: `${minute} ${hour} * * *`,
    week: `${minute} ${hour} * * ${[...weekdays].sort().join()}`,
    month: `${minute} ${hour} ${day} * *`,
  }[unit];
}

/** Returns undefined for what only cron can say. */
export function fromCron(cron: string): Frequency | undefined {
  const [minute, hour, day, , weekdays = ""] = cron.split(" ");
  const timed = { ...USUAL, minute: Number(minute), hour: Number(hour) };
  const candidates: Frequency[] = [
    ...STEPS.minute.map((every) => ({ ...USUAL, unit: "minute" as const, every })),
    ...STEPS.hour.map((every) => ({ ...USUAL, unit: "hour" as const, every, minute: timed.minute })),
    timed,
    { ...timed, unit: "week", weekdays: [0, 1, 2, 3, 4, 5, 6].filter((at) => weekdays.includes(String(at))) },
    { ...timed, unit: "month", day: MONTH_DAYS.includes(day) ? day : USUAL.day },
  ];
  return candidates.find((candidate) => toCron(candidate) === cron);
}
