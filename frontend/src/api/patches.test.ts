import { expect, test } from "vitest";

import { patched } from "./patches";

test("a patch changes a copy, which shares what it does not touch", () => {
  const old = { nodes: [{ id: "a" }, { id: "b", code: "1" }], order: ["a", "b"], gone: 1, kept: {} };
  const before = structuredClone(old);
  const now = patched(old, [
    { op: "put", path: ["nodes", 1, "code"], value: null },
    { op: "splice", path: ["order"], start: 1, count: 1, values: ["c", "d"] },
    { op: "remove", path: ["gone"] },
  ]) as typeof old;
  expect(now).toStrictEqual({ nodes: [{ id: "a" }, { id: "b", code: null }], order: ["a", "c", "d"], kept: {} });
  expect(old).toStrictEqual(before);
  expect(now.nodes[0]).toBe(old.nodes[0]);
  expect(now.kept).toBe(old.kept);
});

test("a key that a user chose stays a key", () => {
  const now = patched({}, [{ op: "put", path: ["__proto__"], value: { polluted: true } }]);
  expect(Object.keys(now as object)).toEqual(["__proto__"]);
  expect(Object.getPrototypeOf(now)).toBe(Object.prototype);
});
