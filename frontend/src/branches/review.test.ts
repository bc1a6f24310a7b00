import { expect, test } from "vitest";

import { differingFields } from "./review";

test("a change of environment reads as requirements, and a profile's new version shows", () => {
  const profile = (digit: string) => ({ name: "Large", version: digit.repeat(32) });
  const before = { python_packages: {}, r_packages: { broom: "" }, profile: profile("a") };
  const after = { ...before, python_packages: { polars: ">=1.2", shap: "" }, profile: profile("b") };
  expect(differingFields(before, after)).toEqual([
    { name: "Python packages", before: "none", after: "polars>=1.2, shap" },
    { name: "profile", before: "Large (version aaaaaaaa)", after: "Large (version bbbbbbbb)" },
  ]);
});
