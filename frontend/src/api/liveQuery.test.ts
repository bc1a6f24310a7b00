import { InfiniteQueryObserver } from "@tanstack/react-query";
import { afterEach, beforeEach, expect, test, vi } from "vitest";

import { api, queryClient } from "./client";
import { connect, LiveView } from "./live";
import { livePage } from "./liveQuery";

vi.mock("../ui/toast", () => ({ showError: () => {} }));
vi.hoisted(() => {
  const origin = "http://flintbook.test";
  vi.stubGlobal("location", { origin });
  vi.stubGlobal("document", { cookie: "" });
  vi.stubGlobal(
    "Request",
    class extends Request {
      constructor(input: RequestInfo, init?: RequestInit) {
        super(typeof input === "string" ? origin + input : input, init);
      }
    },
  );
});

const FETCH_MS = 50;
const PUSH_MS = 10;

/** It stands in for both the socket and the routes. Each page's answer is its offset and the version. */
class Server {
  readyState = 1;
  version = 1;
  fetches = 0;
  isReachable = true;
  brokenOffset?: number;
  watches = new Map<number, { url: string; turn: number; sent?: string }>();
  onmessage?: (message: { data: string }) => void;

  send(text: string) {
    const { action, view, ...watch } = JSON.parse(text);
    if (action === "unwatch") return void this.watches.delete(view);
    this.watches.set(view, { ...this.watches.get(view), ...watch });
    setTimeout(() => this.push(view), PUSH_MS);
  }

  push(view: number) {
    const watch = this.watches.get(view);
    if (!watch) return;
    const { status, value } = this.answer(watch.url);
    const patch = watch.sent === JSON.stringify(value) ? [] : [{ op: "put", path: [], value }];
    watch.sent = JSON.stringify(value);
    const event = status === 200 ? { kind: "patched", patch } : { kind: "refusal", status, body: value };
    this.onmessage?.({ data: JSON.stringify({ view, turn: watch.turn, ...event }) });
  }

  change() {
    this.version++;
    for (const view of this.watches.keys()) this.push(view);
  }

  async fetch({ url }: Request) {
    this.fetches++;
    await new Promise((resume) => setTimeout(resume, FETCH_MS));
    if (!this.isReachable) throw new TypeError("Failed to fetch");
    const { status, value } = this.answer(url);
    return Response.json(value, { status });
  }

  private answer(url: string) {
    const offset = Number(new URL(url, location.origin).searchParams.get("offset"));
    if (offset === this.brokenOffset) return { status: 500, value: {} };
    return { status: 200, value: { offset, version: this.version } };
  }
}

let server: Server;
let leave = () => {};
const settle = () => vi.advanceTimersByTimeAsync(3000);
const list = (offset: number, search = "") => api.GET("/api/resources", { params: { query: { offset, search } } });

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  server = new Server();
  vi.stubGlobal("fetch", (request: Request) => server.fetch(request));
  vi.stubGlobal("WebSocket", Object.assign(new Proxy(class {}, { construct: () => server }), { OPEN: 1 }));
  connect();
});

afterEach(() => {
  leave();
  queryClient.clear();
  vi.useRealTimers();
});

async function showPages(count: number) {
  const observer = new InfiniteQueryObserver(queryClient, {
    queryKey: ["pages"],
    queryFn: (page) => livePage(page, list(page.pageParam)),
    initialPageParam: 0,
    getNextPageParam: (_last, _all, offset) => offset + 1,
  });
  leave = observer.subscribe(() => {});
  await settle();
  for (let page = 1; page < count; page++) await Promise.all([observer.fetchNextPage(), settle()]);
  server.fetches = 0;
  return observer;
}

function openView() {
  const answers: unknown[] = [];
  const view = new LiveView({ isWanted: () => true, onAnswer: (it) => answers.push(it), onRefusal: () => {} });
  leave = () => view.stop();
  return { view, answers };
}

const atVersion = (version: number, ...offsets: number[]) => offsets.map((offset) => ({ offset, version }));

test("a change in a list of several pages fetches each page once", async () => {
  const pages = await showPages(3);
  server.change();
  await settle();
  expect(pages.getCurrentResult().data?.pages).toEqual(atVersion(2, 0, 1, 2));
  expect(server.fetches).toBe(3);
});

test("a change in the first page is kept although the second was being fetched", async () => {
  const pages = await showPages(1);
  void pages.fetchNextPage();
  await vi.advanceTimersByTimeAsync(FETCH_MS / 2);
  server.change();
  await settle();
  expect(pages.getCurrentResult().data?.pages).toEqual(atVersion(2, 0, 1));
});

test("a page that keeps failing is not fetched for ever, and the list recovers with it", async () => {
  const pages = await showPages(2);
  server.brokenOffset = 1;
  server.change();
  await settle();
  expect(server.fetches).toBeLessThan(5);
  server.brokenOffset = undefined;
  server.change();
  await settle();
  expect(pages.getCurrentResult().data?.pages).toEqual(atVersion(3, 0, 1));
});

test("a view whose fetch got no answer watches what it asked for last", async () => {
  const { view, answers } = openView();
  server.isReachable = false;
  for (const offset of [1, 2]) await Promise.all([view.fetch(list(offset)).catch(() => {}), settle()]);
  expect(answers).toEqual(atVersion(1, 1, 2));
});

test("a question that is too long for the socket is only fetched", async () => {
  const { view } = openView();
  const [answer] = await Promise.all([view.fetch(list(0, "x".repeat(2 ** 18))), settle()]);
  expect([answer]).toEqual(atVersion(1, 0));
  expect(server.watches.size).toBe(0);
});
