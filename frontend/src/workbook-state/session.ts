import { replaceEqualDeep } from "@tanstack/react-query";
import { createStore } from "zustand";

import { api, ApiError, data, type Schemas } from "../api/client";
import { type Call, LiveView, type Presence, type Watcher } from "../api/live";
import { askingFirst } from "../jobs/discarding";
import { showError, showToast } from "../ui/toast";
import { Drafts } from "./drafts";
import type { Edit, Edited, Node, Positions, Scope, WorkbookState } from "./types";

/** A session is one branch of a workbook in this tab. It holds what the server last said, and every way to edit it. */
export class WorkbookSession {
  readonly store = createStore<WorkbookState>(() => ({
    info: null,
    error: null,
    revision: 0,
    order: [],
    nodes: {},
    states: {},
    groups: [],
    globalCode: {},
    ansi: true,
    accelerate: true,
    environment: "default",
    selection: [],
    drafts: {},
    discarded: [],
    moving: {},
    peers: {},
    undoable: [],
    redoable: [],
    barred: null,
  }));
  readonly drafts = new Drafts(this.store, {
    inTurn: (task) => this.inTurn(task),
    fetchGraph: () => this.fetchGraph(),
    send: (edits, onStored) => this.send(edits, onStored),
  });
  private turn: Promise<unknown> = Promise.resolve();
  private isWatching = false;
  // Each view is refused and let back in at its own time, and the page opens once none is refused.
  private readonly refusals = new Map<object, Error>();
  private readonly info = this.viewOf((info: Schemas["WorkbookOut"]) => this.merge({ info }));
  private readonly states = this.viewOf((states: WorkbookState["states"]) => this.merge({ states }));
  private readonly graph = this.viewOf((graph: Schemas["GraphOut"]) => this.showGraph(graph), {
    onPresence: (presence) => this.notePeer(presence),
    onStart: () => {
      this.store.setState({ peers: {} });
      this.sharePlace();
    },
  });

  constructor(
    readonly id: string,
    readonly branch: string,
  ) {}

  get state() {
    return this.store.getState();
  }

  /** These parameters fit any route under /workbooks/{id}. */
  get params() {
    return { path: { id: this.id }, query: { branch: this.branch } };
  }

  select(selection: string[]) {
    this.merge({ selection });
  }

  /** Makes one undoable revision. A refusal is shown, and gives null. */
  edit(...edits: Edit[]): Promise<Edited | null> {
    return this.change(() => this.send(edits), edits);
  }

  /** Shows the nodes in their new places at once. */
  async move(positions: Positions) {
    this.store.setState((state) => ({ moving: { ...state.moving, ...positions } }));
    await this.edit({ op: "move", positions });
    // A node that was moved again meanwhile waits for that answer.
    const later = Object.entries(this.state.moving).filter(([id, point]) => point !== positions[id]);
    this.store.setState({ moving: Object.fromEntries(later) });
  }

  /** Works like `edit`, for the other routes that answer with an edited graph. */
  async editBy(request: (since: number) => Promise<{ data?: Edited }>): Promise<Edited | null> {
    return this.change(async () => this.accept(await data(request(this.state.revision))));
  }

  /** Typed text that was refused goes along with the edits. */
  offerBranch(edits: Edit[] = []) {
    this.store.setState({ barred: { edits } });
  }

  /** Takes back one of this tab's revisions, by default its last. */
  undo = (revision?: number) => this.takeBack("undoable", "redoable", revision);
  redo = () => this.takeBack("redoable", "undoable");

  /** Runs what the user sees: typed text is stored first, and text that can't be stored stops the run. */
  async run(scope: Scope, ids: string[] = [], { full = false } = {}) {
    let started: Schemas["RunOut"] | undefined;
    const start = (agreed: string, after?: Schemas["Edits"]) => {
      const params = { ...this.params, query: { branch: this.branch, agreed } };
      return data(api.POST("/api/workbooks/{id}/runs", { params, body: { scope, ids, full, after } }));
    };
    const sendAndStart = async (edits: Edit[], onStored?: () => void) => {
      try {
        started = await start("", { edits, based_on: this.state.revision });
      } catch (error) {
        // Nothing has happened. Sent one by one, the edit and the run each report their own refusal.
        if (error instanceof ApiError && error.status < 500) return this.send(edits, onStored);
        throw error;
      }
      this.accept(started.edited!);
      onStored?.();
    };
    try {
      await this.drafts.flush(sendAndStart);
      if (!started) await this.settleCode();
      started ??= await askingFirst(start);
      if (started?.jobs.length === 0)
        showToast({ message: scope === "stale" ? "Nothing is out of date." : "There is nothing to run." });
    } catch (error) {
      showError(error);
    }
  }

  async settleCode() {
    await this.drafts.flush();
    // An edit may be on its way, such as a value that a form sent when Run took the focus.
    await this.turn;
    const refused = Object.values(this.state.drafts).find((draft) => draft.refused && draft.field !== "description");
    const name =
      refused && (this.state.nodes[refused.id]?.name ?? (refused.id.startsWith("global:") && "the global code"));
    if (name) throw new Error(`Your changes to ${name} are not saved. ${refused.refused?.message}`);
  }

  async cancel(ids: string[]) {
    await api.POST("/api/jobs/cancel", { body: { ids } }).catch(showError);
  }

  /** Sends what is typed from a page that is closing. */
  part() {
    const edits = this.drafts.parting();
    if (!edits.length) return;
    const body = { edits, based_on: this.state.revision };
    api.POST("/api/workbooks/{id}/edits", { params: this.params, body, keepalive: true }).catch(() => {});
  }

  /** Loads the branch, and keeps it current until the returned function is called. */
  watch() {
    const { params } = this;
    this.isWatching = true;
    this.info.load(api.GET("/api/workbooks/{id}", { params }));
    this.graph.load(api.GET("/api/workbooks/{id}/graph", { params }));
    this.states.load(api.GET("/api/workbooks/{id}/states", { params }));
    return () => {
      this.isWatching = false;
      for (const { view } of [this.info, this.graph, this.states]) view.stop();
    };
  }

  sharePlace() {
    this.graph.view.share({ node: this.state.selection[0] ?? null });
  }

  private notePeer({ tab, user, place }: Presence) {
    const { [tab]: known, ...others } = this.state.peers;
    this.store.setState({ peers: place ? { ...others, [tab]: { user, node: place.node } } : others });
    if (place && !known) this.sharePlace();
  }

  private viewOf<T>(show: (answer: T) => void, presence?: Pick<Watcher<T>, "onPresence" | "onStart">) {
    const showRefusal = () => this.merge({ error: [...this.refusals.values()].at(0) ?? null });
    const onAnswer = (answer: T) => {
      show(answer);
      if (this.refusals.delete(show)) showRefusal();
    };
    const onRefusal = (error: Error) => {
      // While the server is away the last state stays, and reconnecting refreshes it.
      if ((error instanceof ApiError && error.status < 500) || !this.state.info) this.refusals.set(show, error);
      showRefusal();
    };
    const view = new LiveView({ isWanted: () => this.isWatching, onAnswer, onRefusal, ...presence });
    return { view, load: (call: Call<T>) => void view.fetch(call).then(onAnswer, onRefusal) };
  }

  /** A pushed graph waits for the answer to this tab's own edit, which may be about the same or a later revision. */
  private showGraph(graph: Schemas["GraphOut"]) {
    const known = this.state.revision;
    this.inTurn(async () => {
      if (graph.revision > this.state.revision) this.apply(graph);
      // The push was overtaken, or the branch was deleted and made again from an earlier revision.
      else if (graph.revision < known) await this.fetchGraph();
    }).catch(showError);
  }

  private inTurn<T>(task: () => Promise<T>): Promise<T> {
    const result = this.turn.then(task);
    this.turn = result.catch(() => {});
    return result;
  }

  private async change(request: () => Promise<Edited>, edits?: Edit[]): Promise<Edited | null> {
    try {
      await this.drafts.flush();
      const edited = await this.inTurn(request);
      if (edited.made) this.merge({ undoable: [...this.state.undoable, edited.made], redoable: [] });
      return edited;
    } catch (error) {
      if (edits && error instanceof ApiError && error.body.protected) this.offerBranch(edits);
      else showError(error);
      return null;
    }
  }

  private async takeBack(from: "undoable" | "redoable", to: "undoable" | "redoable", wanted?: number) {
    try {
      await this.drafts.flush();
      await this.inTurn(async () => {
        const revision = this.state[from].findLast((made) => made === (wanted ?? made));
        if (!revision) return;
        this.merge({ [from]: this.state[from].filter((made) => made !== revision) });
        const body = { revision, since: this.state.revision };
        const { made } = this.accept(await data(api.POST("/api/workbooks/{id}/undo", { params: this.params, body })));
        if (made) this.merge({ [to]: [...this.state[to], made] });
      });
    } catch (error) {
      showError(error);
    }
  }

  private async send(edits: Edit[], onStored?: () => void) {
    const body = { edits, based_on: this.state.revision };
    const edited = this.accept(await data(api.POST("/api/workbooks/{id}/edits", { params: this.params, body })));
    onStored?.();
    return edited;
  }

  private accept(edited: Edited) {
    this.apply(edited.graph);
    for (const message of edited.notices) showToast({ message, intent: "warning", icon: "warning-sign" });
    return edited;
  }

  private async fetchGraph() {
    const query = { branch: this.branch, since: this.state.revision || undefined };
    this.apply(await data(api.GET("/api/workbooks/{id}/graph", { params: { ...this.params, query } })));
  }

  private apply(graph: Schemas["GraphOut"]) {
    if (graph.revision === this.state.revision) return;
    const known = { ...this.state.nodes, ...Object.fromEntries(graph.nodes.map((node) => [node.id, node as Node])) };
    const order = graph.order ?? this.state.order;
    const nodes = Object.fromEntries(order.map((id) => [id, known[id]]));
    const { revision, groups, ansi, accelerate, environment, global_code: globalCode } = graph;
    const selection = this.state.selection.filter((id) => id in nodes);
    this.merge({ revision, order, nodes, groups, ansi, accelerate, environment, selection, globalCode });
  }

  private merge(changes: Partial<WorkbookState>) {
    this.store.setState((state) => replaceEqualDeep(state, { ...state, ...changes }));
  }
}
