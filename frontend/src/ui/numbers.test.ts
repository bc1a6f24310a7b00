import { expect, test } from "vitest";

import { formatShare, readNumber } from "./numbers";

test("a number is read whole or not at all", () => {
  expect([" 2.50", "-1e3", "+.5", "0", "007"].map(readNumber)).toEqual([2.5, -1000, 0.5, 0, 7]);
  for (const text of ["1,5", "1 000", "0x10", "12%", "-", "1e999", "1e-999", "9007199254740993"]) {
    expect(readNumber(text)).toHaveProperty("problem");
  }
});

test("a few rows are not none, and most are not all", () => {
  const shares = [0, 1, 250_000, 999_999, 1_000_000].map((part) => formatShare(part, 1_000_000));
  expect(shares).toEqual(["0%", "<0.1%", "25%", ">99.9%", "100%"]);
});
