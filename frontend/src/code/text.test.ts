import { ChangeSet, EditorState } from "@codemirror/state";
import { expect, test } from "vitest";

import { applyKeepingEndings, changesTo } from "./text";

const docOf = (doc: string) => EditorState.create({ doc }).doc;

test("an edit leaves the ending of every other line alone", () => {
  const text = "a\r\nb\nc\r\nd";
  const doc = docOf(text);
  const edit = (from: number, to: number, insert: string) =>
    applyKeepingEndings(text, doc, ChangeSet.of({ from, to, insert }, doc.length));
  expect(edit(5, 5, "!")).toBe("a\r\nb\nc!\r\nd");
  expect(edit(7, 7, "\ne")).toBe("a\r\nb\nc\r\nd\r\ne");
  expect(edit(1, 2, "")).toBe("ab\nc\r\nd");
});

test("outside changes on both sides of the cursor leave it at its word", () => {
  const state = EditorState.create({ doc: "one\ntwo\nthree", selection: { anchor: 6 } });
  const next = state.update({ changes: changesTo(state.doc, "zero\r\none\r\ntwo\r\nthree!") }).state;
  expect(next.doc.toString()).toBe("zero\none\ntwo\nthree!");
  expect(next.selection.main.head).toBe(11);
  expect(changesTo(state.doc, "one\r\ntwo\r\nthree")).toEqual([]);
});
