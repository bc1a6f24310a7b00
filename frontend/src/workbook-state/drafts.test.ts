import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { createStore } from "zustand";

import { ApiError } from "../api/client";
import { Drafts } from "./drafts";
import { shownText, type WorkbookState } from "./types";

const ID = "global:python";
let server: { text: string; stored: string[]; network: "up" | "down" | "loses answers"; whileSaving?: () => void };

/** Opens a tab on a server that refuses every stale base, so that only a right one passes. */
function openTab(viewer = "ada") {
  const info = { viewer, id: "w", branch: "master" };
  const store = createStore(
    () => ({ info, nodes: {}, drafts: {}, globalCode: { python: server.text } }) as unknown as WorkbookState,
  );
  const hear = () => store.setState({ globalCode: { python: server.text } });
  const offline = new TypeError("Failed to fetch");
  const drafts = new Drafts(store, {
    inTurn: (task) => task(),
    async fetchGraph() {
      if (server.network === "down") throw offline;
      hear();
    },
    async send([edit], onStored) {
      if (server.network === "down" || edit.op !== "set_text") throw offline;
      const base = edit.unanswered?.findLast((text) => server.stored.includes(text)) ?? edit.base;
      const clash = { detail: "Clash.", current: server.text, outcomes: [server.text, edit.text] };
      if (base !== edit.text && base !== server.text) throw new ApiError(409, clash);
      if (base !== edit.text) server.text = edit.text;
      server.stored.push(...[edit.unchosen ?? [], edit.text].flat());
      if (server.network === "loses answers") throw offline;
      server.whileSaving?.();
      hear();
      onStored?.();
    },
  });
  return {
    drafts,
    type: (text: string) => drafts.type(ID, "code", text),
    shown: () => shownText(store.getState(), ID, "code"),
    discarded: () => store.getState().discarded,
    draft: () => Object.values(store.getState().drafts).at(0),
  };
}

beforeEach(() => {
  server = { text: "a", stored: [], network: "up" };
  const items: Record<string, string> = Object.create({
    getItem: (key: string) => items[key] ?? null,
    setItem: (key: string, value: string) => (items[key] = value),
    removeItem: (key: string) => delete items[key],
  });
  vi.stubGlobal("localStorage", items);
  vi.useFakeTimers();
});
afterEach(() => vi.clearAllTimers());

test("typing without a pause is saved on the way, and nothing stays behind", async () => {
  const tab = openTab();
  for (let length = 2; length < 30; length++) {
    tab.type("a".repeat(length));
    await vi.advanceTimersByTimeAsync(100);
  }
  expect(server.text.length).toBeGreaterThan(10);
  await vi.runAllTimersAsync();
  expect([server.text.length, tab.draft(), Object.keys(localStorage)]).toEqual([29, undefined, []]);
});

test("what is typed during a save is kept, and saved next", async () => {
  const tab = openTab();
  tab.type("ab");
  server.whileSaving = () => tab.type("abc");
  await tab.drafts.flush();
  expect([server.text, tab.shown()]).toEqual(["ab", "abc"]);
  await tab.drafts.flush();
  expect(server.text).toBe("abc");
});

test("a save whose answer was lost is no conflict with what is typed next", async () => {
  const tab = openTab();
  server.network = "loses answers";
  tab.type("ab");
  await expect(tab.drafts.flush()).rejects.toThrow();
  expect(tab.draft()?.delayed).toBe(true);
  tab.type("abc");
  server.network = "up";
  await vi.runAllTimersAsync();
  expect([server.text, tab.draft()]).toEqual(["abc", undefined]);
});

test("text of a tab that closed offline is saved by the same user's next tab alone", async () => {
  server.network = "down";
  openTab().type("ab");
  vi.clearAllTimers();
  server.network = "up";
  openTab("grace").drafts.recover();
  await vi.runAllTimersAsync();
  expect(server.text).toBe("a");
  openTab().drafts.recover();
  await vi.runAllTimersAsync();
  expect([server.text, Object.keys(localStorage)]).toEqual(["ab", []]);
});

test("a conflict keeps both texts until it is resolved", async () => {
  const tab = openTab();
  tab.type("mine");
  server.text = "theirs";
  await tab.drafts.flush();
  tab.type("mine too");
  await tab.drafts.flush();
  expect([server.text, tab.shown(), tab.draft()?.refused?.clash?.current]).toEqual(["theirs", "mine too", "theirs"]);
  await tab.drafts.retry(ID, "code");
  tab.drafts.resolve(ID, "code", "both", tab.draft()!.refused!.clash!);
  await vi.runAllTimersAsync();
  expect([server.stored, tab.draft()]).toEqual([["mine too", "both"], undefined]);
});

test("discarded text outlives the tab, for its author only, and comes back as the conflict that it was", async () => {
  const tab = openTab();
  tab.type("mine");
  server.text = "theirs";
  await tab.drafts.flush();
  tab.drafts.setAside(ID, "code");

  const [later, stranger] = [openTab(), openTab("bob")];
  for (const { drafts } of [later, stranger]) drafts.recover();
  expect([later.shown(), stranger.discarded()]).toEqual(["theirs", []]);
  later.drafts.putBack(later.discarded()[0]);
  await later.drafts.flush();
  expect([later.shown(), later.draft()?.refused?.clash?.current, server.text]).toEqual(["mine", "theirs", "theirs"]);
  expect(later.discarded()).toEqual([]);
});
