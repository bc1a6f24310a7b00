import type { StoreApi } from "zustand";

import { ApiError } from "../api/client";
import { keep } from "./kept";
import {
  type Clash,
  type Discarded,
  type Draft,
  draftKey,
  type Edit,
  newId,
  storedText,
  type TextField,
  type WorkbookState,
} from "./types";

const SAVE_AFTER_MS = 350;
const SAVE_AT_LEAST_EVERY_MS = 2000;
const RETRY_AFTER_MS = 2000;
const MAX_DISCARDED = 20;
const MAX_UNANSWERED = 5;

export interface Link {
  /** Runs the task once every earlier request about the graph has been answered. */
  inTurn<T>(task: () => Promise<T>): Promise<T>;
  fetchGraph(): Promise<void>;
  /** `onStored` is called in the same tick as the answer enters the store. */
  send: (edits: Edit[], onStored?: () => void) => Promise<unknown>;
}

const editOf = ({ id, field, text, base, since, unanswered, unchosen }: Draft): Edit => {
  return { op: "set_text", id, field, text, base, since, unanswered, unchosen };
};

const withTextSent = (draft: Draft): Draft => {
  const earlier = (draft.unanswered ?? []).filter((text) => text !== draft.text);
  return { ...draft, unanswered: [...earlier, draft.text].slice(-MAX_UNANSWERED) };
};

/** Saves typed text. Until the server confirms it, the browser keeps it too, so that a reload or a crash loses none. */
export class Drafts {
  private timer?: ReturnType<typeof setTimeout>;
  private firstUnsavedAt = 0;
  private readonly tab = newId();

  constructor(
    private readonly store: StoreApi<WorkbookState>,
    private readonly link: Link,
  ) {}

  type(id: string, field: TextField, text: string) {
    const state = this.store.getState();
    const base = storedText(state, id, field) ?? "";
    const draft = state.drafts[draftKey(id, field)] ?? { id, field, base, since: state.revision };
    // A conflict waits for its resolution, and protection for a branch. Any other refusal may be about the text.
    const refused = draft.refused?.clash || state.info?.protected ? draft.refused : undefined;
    const node = state.nodes[id] ? { ...state.nodes[id], [field]: undefined } : draft.node;
    this.put({ ...draft, text, node, refused });
    this.firstUnsavedAt ||= Date.now();
    this.schedule(Math.min(SAVE_AFTER_MS, this.firstUnsavedAt + SAVE_AT_LEAST_EVERY_MS - Date.now()));
  }

  /** Sends refused text again, since either side may have changed. It stays refused until the server answers. */
  retry(id: string, field: TextField): Promise<void> {
    return this.link.inTurn(() => this.save(draftKey(id, field)));
  }

  /** Ends a conflict with one of its outcomes, or with a text that was made from them. */
  resolve(id: string, field: TextField, text: string, { current, outcomes: [, mine] }: Clash) {
    const { drafts, revision: since } = this.store.getState();
    const { node } = drafts[draftKey(id, field)] ?? {};
    this.put({ id, field, text, node, base: current, since, unchosen: text === mine ? undefined : mine });
    this.schedule(0);
  }

  discard(id: string, field: TextField) {
    this.remove(draftKey(id, field));
  }

  /** Works like `discard`, but the browser keeps a copy. */
  setAside(id: string, field: TextField): Discarded | undefined {
    const draft = this.store.getState().drafts[draftKey(id, field)];
    if (!draft) return;
    const entry = { key: this.prefix("discarded") + newId(), at: new Date().toISOString(), draft };
    this.discard(id, field);
    keep(entry.key, entry);
    this.listDiscarded();
    return entry;
  }

  /** Takes back a `setAside`. Unsaved text that it replaces is set aside in turn. */
  putBack(entry: Discarded) {
    this.setAside(entry.draft.id, entry.draft.field);
    this.put({ ...entry.draft, refused: undefined });
    this.forget(entry);
    this.schedule(0);
  }

  forget({ key }: Discarded) {
    localStorage.removeItem(key);
    this.listDiscarded();
  }

  /**
   * Resolves when all that was typed is stored or refused. Rejects if the server can't be reached.
   * If there is just one draft, `sendAlone` sends it.
   */
  flush(sendAlone?: Link["send"]): Promise<void> {
    clearTimeout(this.timer);
    this.firstUnsavedAt = 0;
    return this.link.inTurn(async () => {
      try {
        const keys = Object.keys(this.store.getState().drafts);
        const send = keys.length === 1 ? sendAlone : undefined;
        for (const key of keys) if (!this.store.getState().drafts[key]?.refused) await this.save(key, send);
      } catch (error) {
        for (const draft of Object.values(this.store.getState().drafts)) this.put({ ...draft, delayed: true });
        this.schedule(RETRY_AFTER_MS);
        throw error;
      }
    });
  }

  /** Takes up what a tab that was closed or reloaded left behind. */
  recover() {
    for (const name of this.kept("draft")) {
      const draft: Draft = JSON.parse(localStorage.getItem(name)!);
      if (this.store.getState().drafts[draftKey(draft.id, draft.field)]) continue;
      // The page may have sent the draft as it closed.
      this.put({ ...withTextSent(draft), refused: undefined });
      localStorage.removeItem(name);
    }
    this.listDiscarded();
    this.schedule(0);
  }

  /** Returns the edits to send from a page that is closing, whose answers will never be seen. */
  parting(): Edit[] {
    const pending = Object.values(this.store.getState().drafts).filter((draft) => !draft.refused);
    return pending.map(editOf);
  }

  private async save(key: string, send = this.link.send) {
    const latest = () => this.store.getState().drafts[key];
    if (latest()?.unanswered?.length) await this.link.fetchGraph();
    const draft = latest();
    if (!draft) return;
    const { id, field, text, unanswered, unchosen } = draft;
    if (storedText(this.store.getState(), id, field) === text && unchosen === undefined) return this.remove(key);
    this.put(withTextSent(draft));
    try {
      await send([editOf(draft)], () => {
        const now = latest();
        // A conflict that was resolved meanwhile has its own base.
        if (now?.base !== draft.base) return;
        if (now.text === text) return this.remove(key);
        // What was typed meanwhile grew from what was sent, whatever the server merged into that.
        this.put({ id, field, text: now.text, node: now.node, base: text, since: this.store.getState().revision });
        this.schedule(SAVE_AFTER_MS);
      });
    } catch (error) {
      if (!(error instanceof ApiError) || error.status >= 500 || error.status === 401) throw error;
      const { current, outcomes } = error.body as Partial<Clash>;
      const refused = { message: error.message, clash: outcomes && { current: current!, outcomes, text } };
      if (latest()?.base === draft.base) this.put({ ...latest(), unanswered, delayed: false, refused });
    }
  }

  private schedule(delay: number) {
    clearTimeout(this.timer);
    // The text stays a draft and is retried, and the top bar says that the connection is lost.
    this.timer = setTimeout(() => this.flush().catch(() => {}), delay);
  }

  private listDiscarded() {
    const discarded = this.kept("discarded").map((key): Discarded => JSON.parse(localStorage.getItem(key)!));
    discarded.sort((a, b) => b.at.localeCompare(a.at));
    for (const { key } of discarded.splice(MAX_DISCARDED)) localStorage.removeItem(key);
    this.store.setState({ discarded });
  }

  private kept(kind: "draft" | "discarded") {
    return Object.keys(localStorage).filter((name) => name.startsWith(this.prefix(kind)));
  }

  private prefix(kind: "draft" | "discarded") {
    const { info } = this.store.getState();
    return `flintbook.${kind} ${JSON.stringify([info?.viewer, info?.id, info?.branch])} `;
  }

  private put(draft: Draft) {
    const key = draftKey(draft.id, draft.field);
    this.store.setState((state) => ({ drafts: { ...state.drafts, [key]: draft } }));
    keep(`${this.prefix("draft")}${this.tab} ${key}`, draft);
  }

  private remove(key: string) {
    this.store.setState((state) => ({
      drafts: Object.fromEntries(Object.entries(state.drafts).filter(([other]) => other !== key)),
    }));
    localStorage.removeItem(`${this.prefix("draft")}${this.tab} ${key}`);
  }
}
