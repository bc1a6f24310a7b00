import { replaceEqualDeep } from "@tanstack/react-query";
import { createContext, use } from "react";
import { createStore, useStore } from "zustand";

import { api, data, type Schemas } from "../../api/client";
import { LiveView } from "../../api/live";
import { formatCount } from "../../ui/time";
import { showError, showToast } from "../../ui/toast";
import { arrange, type Positions } from "../graph/arrange";
import { type Branches, branchesOf, type LineageNode, MAX_NODES, unplaced, type View } from "./view";

export type Reach = Schemas["LineageExpansion"]["reach"];
/** A highlight names the nodes that stand out, each with a few words on why. */
export type Highlight = Record<string, string>;

export interface ExplorerState {
  view: View;
  graph: Schemas["LineageGraph"];
  loading: boolean;
  error: Error | null;
  positions: Positions;
  selection: string[];
  /** A viewer of a saved graph changes neither its nodes nor its branches. */
  readOnly: boolean;
  /** While a plan is shown, the selection and the branches that it was made for stay. */
  locked: boolean;
  highlight: Highlight | null;
  side: string | null;
  /** This is the id of the build that was started here. */
  build: number | null;
  /** The view is to move to these nodes. */
  framed: { ids: string[] } | null;
}

export const LINEAGE = "lineage";

const shapeOf = (nodes: LineageNode[]) => nodes.map(({ id, parents }) => `${id} ${parents}`).join();

/** An explorer holds one open graph. Every read and change of the graph goes through it. */
export class Explorer {
  readonly store;
  private loads = 0;
  private isShown = false;
  private readonly live = new LiveView<ExplorerState["graph"]>({
    isWanted: () => this.isShown,
    onAnswer: (graph) => this.show(graph),
    onRefusal: (error) => this.set({ error }),
  });

  constructor(view: View, readOnly: boolean) {
    this.store = createStore<ExplorerState>(() => ({
      view,
      graph: { nodes: [], missing: [], branches: [] },
      loading: true,
      error: null,
      positions: {},
      selection: [],
      readOnly,
      locked: false,
      highlight: null,
      side: Object.keys(view.nodes).length ? "details" : "search",
      build: null,
      framed: null,
    }));
  }

  get state() {
    return this.store.getState();
  }

  get ids() {
    return this.state.graph.nodes.map((node) => node.id);
  }

  set = (changes: Partial<ExplorerState>) => this.store.setState(changes);

  /** Loads the graph, and keeps it current until the returned function is called. */
  watch() {
    this.isShown = true;
    void this.load();
    return () => {
      this.isShown = false;
      this.live.stop();
    };
  }

  load = async () => {
    const turn = ++this.loads;
    const body = { ...branchesOf(this.state.view), ids: Object.keys(this.state.view.nodes) };
    try {
      const graph = await this.live.fetch(api.POST("/api/lineage/graph", { body }));
      if (turn === this.loads) this.show(graph);
    } catch (error) {
      if (turn === this.loads) this.set({ error: error as Error, loading: false });
    }
  };

  private show(fetched: ExplorerState["graph"]) {
    const { view, graph: old, positions, selection } = this.state;
    const graph = replaceEqualDeep(old, fetched);
    this.set({ loading: false, error: null });
    if (shapeOf(graph.nodes) === shapeOf(old.nodes)) return this.set({ graph });
    const arranged = arrange(graph.nodes, view.nodes);
    const isFirst = !old.nodes.length && graph.nodes.length === 1;
    const kept = isFirst ? [graph.nodes[0].id] : selection.filter((id) => id in arranged);
    this.set({ graph, positions: arranged, selection: kept });
    if (graph.nodes.some(({ id }) => !positions[id])) this.frame(this.ids);
  }

  private async change(changes: Partial<View>) {
    this.set({ view: { ...this.state.view, ...changes }, loading: true });
    await this.load();
  }

  /** Shows another view in place of this one. */
  async open(view: View) {
    this.set({ view, loading: true });
    await this.load();
    this.set({ positions: arrange(this.state.graph.nodes, view.nodes) });
  }

  setBranches = ({ branch, fallbacks }: Branches) =>
    this.change({ branch, fallbacks: [...new Set(fallbacks)].filter((name) => name !== branch) });

  setColoring = (coloring: string) => this.set({ view: { ...this.state.view, coloring } });

  async add(ids: string[]) {
    if (this.state.readOnly) return;
    const nodes = { ...unplaced(ids), ...this.state.view.nodes };
    const count = Object.keys(nodes).length;
    if (count <= MAX_NODES) return this.change({ nodes });
    showError(`A graph holds at most ${formatCount(MAX_NODES)} nodes, and this one would have ${formatCount(count)}.`);
  }

  async expand(ids: string[], reach: Reach) {
    try {
      const body = { ...branchesOf(this.state.view), ids, reach };
      const found = await data(api.POST("/api/lineage/expand", { body }));
      if (found.some((id) => !this.state.positions[id])) await this.add(found);
      else showToast({ message: "There is nothing more to add.", timeout: 2000 });
    } catch (error) {
      showError(error);
    }
  }

  /** Brings a node into view and selects it, adding it if need be. */
  async reveal(id: string) {
    if (this.state.positions[id]) this.frame([id]);
    else await this.add([id]);
    if (this.state.positions[id]) this.select([id]);
  }

  remove(ids: string[]) {
    if (this.state.readOnly || this.state.locked) return;
    const gone = new Set(ids);
    const { view, graph, loading } = this.state;
    // While a view loads, the graph is that of an earlier view.
    const kept = (loading ? Object.keys(view.nodes) : [...this.ids, ...graph.missing]).filter((id) => !gone.has(id));
    void this.change({ nodes: Object.fromEntries(kept.map((id) => [id, view.nodes[id] ?? null])) });
  }

  drag = (moved: Positions) => this.set({ positions: { ...this.state.positions, ...moved } });

  /** Returns the view, with every node fixed where it is now. */
  pinned = (): View => ({ ...this.state.view, nodes: { ...this.state.view.nodes, ...this.state.positions } });

  layOut() {
    const { view, graph } = this.state;
    this.set({ view: { ...view, nodes: unplaced(Object.keys(view.nodes)) }, positions: arrange(graph.nodes, {}) });
    this.frame(this.ids);
  }

  frame = (ids: string[]) => this.set({ framed: { ids } });

  select(ids: Iterable<string>) {
    if (!this.state.locked) this.set({ selection: [...new Set(ids)] });
  }
}

export const ExplorerContext = createContext<Explorer | null>(null);
export const useExplorer = () => use(ExplorerContext)!;
export const useLineage = <T>(pick: (state: ExplorerState) => T) => useStore(useExplorer().store, pick);

export function selectedNodes({ graph, selection }: Pick<ExplorerState, "graph" | "selection">) {
  const chosen = new Set(selection);
  return graph.nodes.filter((node) => chosen.has(node.id));
}

/** Returns the selected node, if there is just one. */
export const useFocused = () =>
  useLineage((state) => (state.selection.length === 1 ? selectedNodes(state)[0] : undefined));
