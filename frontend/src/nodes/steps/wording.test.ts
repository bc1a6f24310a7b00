import { expect, test } from "vitest";

import { BLANK, moved, newStep, type Step, type StepOf } from "./stepList";
import { outline } from "./wording";

const filter = (...conditions: Partial<StepOf<"filter">["conditions"][number]>[]) =>
  ({ ...newStep("filter", "f"), conditions: conditions.map((each) => ({ ...BLANK.condition, ...each })) }) as Step;

test("an outline tells text from numbers, and a name from the words around it", () => {
  const steps = [
    filter({ column: "a is b", values: ["1"] }, { column: "n", operator: "between", type: "number", values: ["1"] }),
    { ...newStep("limit", "l"), enabled: false },
  ];
  expect(outline({ source: "sales", steps })).toBe(
    'From sales\nFilter\n    "a is b" is "1"\n    and n is between 1 and …\nLimit (turned off)\n    100 rows\n',
  );
  expect(outline({ source: "", steps: [] })).toBe("");
});

test("a step moves to a place, or stays at the end that it is at", () => {
  const steps = ["a", "b", "c"].map((id) => newStep("limit", id));
  const after = (id: string, to: number) =>
    moved(steps, id, to)
      .map((step) => step.id)
      .join("");
  expect([after("a", 2), after("c", 0), after("a", -1), after("c", 3)]).toEqual(["bca", "cab", "abc", "abc"]);
});
