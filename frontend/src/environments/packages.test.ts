import { expect, test } from "vitest";

import { choiceFacts, choiceOf, differences, draftOf } from "./packages";

const draft = (...rows: [string, string][]) => ({
  profile: null,
  pins: {},
  python: rows.map(([name, version]) => ({ name, version })),
  r: [],
});

test("a requirement may be typed whole, and empty rows are dropped", () => {
  const { python_packages } = choiceOf(draft(["polars >=1", "<2"], ["", " "], [" a ", "1.0"]));
  expect(python_packages).toEqual({ polars: ">=1,<2", a: "1.0" });
  expect(() => choiceOf(draft(["a", "1"], ["a==2", ""]))).toThrow("a is listed twice.");
});

test("an exact version is shown bare", () => {
  const { python } = draftOf({
    profile: null,
    python_packages: { a: "==1.0", b: "==1.*,!=1.1" },
    r_packages: {},
    shared_code: {},
  });
  expect(python.map((row) => row.version)).toEqual(["1.0", "==1.*,!=1.1"]);
});

test("two sessions differ in what ran, not in how it was asked for", () => {
  const one = { requested: { python_packages: { a: "" } }, resolved: { python: { a: "1", b: "1" } } };
  const other = { requested: { driver_memory_mb: 900 }, resolved: { python: { a: "1", b: "2" }, r: { a: "3" } } };
  expect(differences(one, other).map(Object.values)).toEqual([
    ["Python", "b", "1", "2"],
    ["Compute", "Spark's memory", undefined, "900 MB"],
    ["R", "a", undefined, "3"],
  ]);
});

test("a change of choice is put in words", () => {
  const before = { profile: { name: "Big", version: "1" }, python_packages: { a: "==1" } };
  const after = { profile: { name: "Big", version: "2" }, python_packages: { a: "==2" } };
  expect(choiceFacts(before, before)).toEqual([]);
  expect(choiceFacts(before, after)).toEqual([
    "Profile Big updated",
    "Python package a==1 removed",
    "Python package a==2 added",
  ]);
});
