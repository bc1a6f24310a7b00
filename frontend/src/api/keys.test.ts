import { beforeEach, expect, test } from "vitest";

import { Keys } from "./keys";

let time: number;
let keys: Keys;
beforeEach(() => {
  time = 0;
  keys = new Keys(() => ++time);
});

function done(url: string, content = "", changedSomething = true) {
  const write = keys.begin(url, content);
  keys.answered(write, changedSomething);
  return write.key;
}

test("a double click has one key, though the first answer came between its clicks", () => {
  const first = done("/runs");
  keys.repeatClick();
  expect(done("/runs")).toBe(first);
  time += 60_000;
  expect(done("/runs")).not.toBe(first);
});

test("doing the same again on purpose has a new key", () => {
  const first = done("/runs");
  expect(done("/runs")).not.toBe(first);
  const second = done("/runs");
  keys.startGesture();
  keys.repeatClick();
  expect(done("/runs")).not.toBe(second);
});

test("a write whose answer is missing keeps its key for the next try, for a while", () => {
  const lost = keys.begin("/commit", "rows").key;
  done("/preview", "", false);
  keys.startGesture();
  expect(keys.begin("/commit", "rows").key).toBe(lost);
  time += 3_600_000;
  expect(keys.begin("/commit", "rows").key).not.toBe(lost);
});

test("a run after an edit is a new run, whatever became of the last", () => {
  const lost = keys.begin("/runs", "all").key;
  done("/edits");
  expect(keys.begin("/runs", "all").key).not.toBe(lost);
});

test("on, off and on again are three writes, though none is answered", () => {
  expect(new Set(["on", "off", "on"].map((content) => keys.begin("/paused", content).key)).size).toBe(3);
});
