import { expect, test } from "vitest";

import { formatDuration, formatSize, relativeTime } from "./time";

test("a duration never rounds up to a unit's limit", () => {
  expect([400, 9960, 59_600, 3_599_900].map(formatDuration)).toEqual(["0.4 s", "10 s", "1 min 0 s", "1 h 0 min"]);
});

test("sizes take the largest unit that fits", () => {
  expect([0, 1023, 1536, 50 * 2 ** 30].map(formatSize)).toEqual(["0 B", "1023 B", "1.5 KB", "50 GB"]);
});

test("a time slightly ahead of this clock reads as now", () => {
  const ago = (seconds: number) => relativeTime(0, seconds * 1000);
  expect([-5, 300, 86_400].map(ago)).toEqual(["just now", "5 min ago", "1 day ago"]);
});
