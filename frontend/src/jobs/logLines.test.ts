import { expect, test } from "vitest";

import { appended, EMPTY_LOG } from "./logLines";

test("the lines are the same wherever the text is cut into chunks", () => {
  const text = "plain\r\n\n\x1b[1;31mred\x1b[0m\n 10%\r 50%\r100%\r\nlast";
  for (let first = 0; first <= text.length; first++) {
    for (let second = first; second <= text.length; second++) {
      const chunks = [text.slice(0, first), text.slice(first, second), text.slice(second)];
      expect(chunks.reduce(appended, EMPTY_LOG).lines).toEqual(["plain", "", "red", "100%", "last"]);
    }
  }
});

test("a progress bar shows its latest state before its line ends", () => {
  expect(appended(EMPTY_LOG, "10%\r20%\r\x1b[3").lines).toEqual(["20%"]);
});
