import { expect, test } from "vitest";

import { reusingUnchanged } from "./elements";

const node = (id: string, x = 0) => ({ id, position: { x, y: 0 }, data: { color: undefined } });

test("only what changed is a new object, wherever it is in the list", () => {
  const reuse = reusingUnchanged<ReturnType<typeof node>>();
  const first = reuse([node("a"), node("b"), node("c")]);
  expect(reuse([node("a"), node("b"), node("c")])).toBe(first);

  const [b, c] = reuse([node("b"), node("c", 40)]);
  expect(b).toBe(first[1]);
  expect(c).toEqual(node("c", 40));
  expect(c.data).toBe(first[2].data);
});
