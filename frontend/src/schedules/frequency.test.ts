import { expect, test } from "vitest";

import { type Frequency, fromCron, toCron, USUAL } from "./frequency";

test.each<[string, Partial<Frequency>]>([
  ["* * * * *", { unit: "minute" }],
  ["*/15 * * * *", { unit: "minute", every: 15 }],
  ["15 */12 * * *", { unit: "hour", every: 12, minute: 15 }],
  ["30 2 * * *", { unit: "day", hour: 2, minute: 30 }],
  ["0 9 * * 0,5", { unit: "week", weekdays: [0, 5] }],
  ["0 9 L * *", { unit: "month", day: "L" }],
])("%s is read back as it was chosen", (cron, chosen) => {
  expect(toCron({ ...USUAL, ...chosen })).toBe(cron);
  expect(fromCron(cron)).toEqual({ ...USUAL, ...chosen });
});

test.each(["*/7 * * * *", "0 9 * * 1-5", "0 9 31 * *", "0 9 1 6 *", "0 9 1 * 1", "0,30 9 * * *", ""])(
  "%s stays cron, so that opening the form can't change it",
  (cron) => expect(fromCron(cron)).toBeUndefined(),
);
