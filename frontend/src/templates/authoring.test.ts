import { expect, test } from "vitest";

import type { Content } from "./api";
import { guess, withName, withNewParameter } from "./authoring";

const content = (code: string): Content => ({
  description: "",
  tags: [],
  parameters: [],
  steps: [{ name: "a", language: "sql", code, global_code: "", inputs: [], saved: false, outputs: [] }],
});

test("highlighted code gives the type and the default", () => {
  expect(guess("-1.5", "python")).toEqual({ type: "number", default: "-1.5" });
  expect(guess("FALSE", "r")).toEqual({ type: "boolean", default: false });
  expect(guess("`a b`", "r")).toEqual({ type: "column", default: "a b", unquoted: true });
  expect(guess(`["a", 'b']`, "python")).toEqual({ type: "list", default: ["a", "b"] });
  expect(guess("1, 2", "sql")).toEqual({ type: "numbers", default: ["1", "2"] });
  expect(guess("f(x)", "python")).toEqual({});
});

test("a string's quotes go with it, and a rename reaches the code", () => {
  const made = withNewParameter(content("SELECT\r\n'JFK'"), 0, { from: 8, to: 11 });
  expect(made.parameters[0]).toMatchObject({ name: "text_1", default: "JFK" });
  expect(withName(made, "text_1", "origin").steps[0].code).toBe("SELECT\n{{{origin}}}");
});
