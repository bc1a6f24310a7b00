import { expect, test } from "vitest";

import { comboOf } from "./keys";
import { matching } from "./matching";

const NONE = { key: "", code: "", ctrlKey: false, metaKey: false, altKey: false, shiftKey: false };

test.each([
  [{ key: "A", code: "KeyA", ctrlKey: true, shiftKey: true }, "mod+shift+a"],
  [{ key: "Dead", code: "KeyE", metaKey: true, altKey: true }, "mod+alt+e"],
  [{ key: "я", code: "KeyZ", ctrlKey: true }, "mod+z"],
  [{ key: "z", code: "KeyY", ctrlKey: true }, "mod+z"],
  [{ key: "?", code: "Slash", shiftKey: true }, "?"],
  [{ key: "+", code: "Equal", shiftKey: true }, "plus"],
  [{ key: "ArrowLeft", code: "ArrowLeft", shiftKey: true }, "shift+left"],
])("%o is %s on any keyboard", (press, combo) => expect(comboOf({ ...NONE, ...press })).toBe(combo));

test("the palette puts the closest label first", () => {
  const items = ["Cancel run", "Run all", "Layout", "Run"].map((label) => ({ label }));
  expect(matching(items, "run").map((item) => item.label)).toEqual(["Run", "Run all", "Cancel run"]);
  expect(matching(items, "all ru")).toEqual([{ label: "Run all" }]);
});
