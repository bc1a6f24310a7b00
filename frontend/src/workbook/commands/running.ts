import { anyNode, type Command, some, type Target } from "../../commands/command";
import { traitsOf } from "../../nodes/kinds";
import { savedBy } from "../../nodes/writeModes";
import { hasOutputs, makerIds } from "../../nodes/outputs";
import { isActive, type WorkbookState } from "../../workbook-state/types";

export const activeJobs = (state: WorkbookState, ids = state.order) =>
  makerIds(state.nodes, ids).flatMap((id) => (isActive(state.states[id]?.job) ? state.states[id].job!.id : []));

export const staleCount = (state: WorkbookState) =>
  makerIds(state.nodes, state.order).filter(
    (id) => !traitsOf(state.nodes[id]).isImport && state.states[id]?.stale.length && !isActive(state.states[id].job),
  ).length;

const runnable = ({ state, ids }: Target) =>
  makerIds(state.nodes, ids).filter((id) => !traitsOf(state.nodes[id]).isImport);

const rebuildable = ({ state, nodes }: Target) =>
  nodes.filter((node) => node.saved || savedBy(state, node).length).map((node) => node.id);

export const RUNNING = {
  run: {
    label: "Run the selection",
    wording: (target) => (runnable(target).length > 1 ? `Run ${runnable(target).length} nodes` : "Run"),
    icon: "play",
    keys: ["mod+enter"],
    reach: "everywhere",
    needs: "run",
    when: (target) => runnable(target).length,
    run: ({ session, ids }) => session.run("nodes", ids),
  },
  runWithAncestors: {
    label: "Run with ancestors",
    icon: "fast-backward",
    needs: "run",
    when: (target) => runnable(target).length,
    run: ({ session, ids }) => session.run("ancestors", ids),
  },
  cache: {
    label: "Run and cache",
    icon: "database",
    needs: "run",
    when: ({ state, nodes }) =>
      nodes.length &&
      nodes.every((node) => !node.saved && !hasOutputs(state.nodes, node.id) && traitsOf(node).mayReturnSpark),
    run: ({ session, ids }) => session.run("cache", ids),
  },
  rebuild: {
    label: "Rebuild from all rows",
    icon: "reset",
    needs: "run",
    when: (target) => rebuildable(target).length,
    run: (target) => target.session.run("nodes", rebuildable(target), { full: true }),
  },
  runDownstream: {
    label: "Run all downstream",
    icon: "fast-forward",
    needs: "run",
    when: some,
    run: ({ session, ids }) => session.run("downstream", ids),
  },
  runAll: {
    label: "Run all transforms",
    icon: "play",
    needs: "run",
    when: anyNode,
    run: ({ session }) => session.run("all"),
  },
  runSaved: {
    label: "Run all saved datasets",
    icon: "floppy-disk",
    keys: ["mod+alt+enter"],
    reach: "everywhere",
    needs: "run",
    when: anyNode,
    run: ({ session }) => session.run("saved"),
  },
  runStale: {
    label: "Run stale",
    wording: ({ state }) => `Run stale (${staleCount(state)})`,
    icon: "outdated",
    needs: "run",
    when: ({ state }) => staleCount(state),
    run: ({ session }) => session.run("stale"),
  },
  cancel: {
    label: "Cancel run",
    icon: "stop",
    needs: "run",
    when: ({ state, ids }) => activeJobs(state, ids).length,
    run: ({ session, state, ids }) => session.cancel(activeJobs(state, ids)),
  },
  cancelAll: {
    label: "Cancel all",
    icon: "stop",
    needs: "run",
    when: ({ state }) => activeJobs(state).length,
    run: ({ session, state }) => session.cancel(activeJobs(state)),
  },
  ansi: {
    label: "ANSI mode",
    wording: ({ state }) => `Turn ANSI mode ${state.ansi ? "off" : "on"}`,
    icon: "confirm",
    needs: "edit",
    run: ({ session, state }) => session.edit({ op: "set_ansi", ansi: !state.ansi }),
  },
  acceleration: {
    label: "Acceleration",
    wording: ({ state }) => `Turn acceleration ${state.accelerate ? "off" : "on"}`,
    icon: "flash",
    needs: "edit",
    run: ({ session, state }) => session.edit({ op: "set_acceleration", accelerate: !state.accelerate }),
  },
} satisfies Record<string, Command>;
