import { focusCanvas } from "../../canvas/focus";
import { openChoices } from "../../commands/Choices";
import { anyNode, type Command, one, some, type Target } from "../../commands/command";
import { makerIds } from "../../nodes/outputs";
import type { Direction } from "../../nodes/relatives";
import { showError } from "../../ui/toast";
import { focusEditor, reveal, type Ui, useUi } from "../../workbook-state/ui";
import { downloadPicture, pictureOf } from "../graph/picture";
import { addGroup, fitInView, layOutAll, layOutSome, nudge, selectNeighbour } from "./actions";

const NUDGE = 40;
const ZOOM_STEP = 1.3;
const ARROWS: Record<Direction, { to: string; dx: number; dy: number }> = {
  left: { to: "a parent", dx: -NUDGE, dy: 0 },
  right: { to: "a child", dx: NUDGE, dy: 0 },
  up: { to: "the node above", dx: 0, dy: -NUDGE },
  down: { to: "the node below", dx: 0, dy: NUDGE },
};

function eachArrow(name: string, make: (direction: Direction) => Omit<Command, "icon">): Record<never, Command> {
  const directions = Object.keys(ARROWS) as Direction[];
  return Object.fromEntries(directions.map((way) => [`${name} ${way}`, { icon: `arrow-${way}`, ...make(way) }]));
}

const onGraph = (target: Target) => anyNode(target) && useUi.getState().view === "graph";
const picture = (target: Target) =>
  one(target) ? pictureOf(target.nodes[0], target.state.states[target.ids[0]]) : undefined;

export const ORGANISING = {
  layOutAll: {
    label: "Lay out all",
    icon: "layout-hierarchy",
    keys: ["mod+shift+a"],
    needs: "edit",
    when: anyNode,
    run: ({ session }) => layOutAll(session),
  },
  layOutSelection: {
    label: "Lay out selection",
    icon: "layout-auto",
    keys: ["mod+l"],
    needs: "edit",
    when: some,
    run: ({ session, ids }) => layOutSome(session, ids),
  },
  layOutByColor: {
    label: "Lay out by colour",
    icon: "layout-sorted-clusters",
    keys: ["mod+shift+g"],
    needs: "edit",
    when: anyNode,
    run: ({ session }) => layOutAll(session, true),
  },
  color: {
    label: "Set colour group…",
    icon: "tint",
    keys: ["g"],
    needs: "edit",
    when: some,
    run: ({ session, state, ids }) =>
      openChoices("Colour group", [
        ...state.groups.map(({ id, name, color }) => ({
          label: name,
          icon: "full-circle" as const,
          color,
          run: () => session.edit({ op: "update", ids: makerIds(state.nodes, ids), group: id }),
        })),
        { label: "New group", icon: "plus", run: () => addGroup(session, ids) },
        {
          label: "No group",
          icon: "cross",
          run: () => session.edit({ op: "update", ids: makerIds(state.nodes, ids), group: null }),
        },
      ]),
  },
  ...eachArrow("move", (way) => ({
    label: `Move ${way}`,
    keys: [`alt+${way}`],
    needs: "edit",
    when: some,
    run: ({ session, ids }) => nudge(session, ids, ARROWS[way].dx, ARROWS[way].dy),
  })),
  plot: {
    label: "Show plot or table",
    wording: ({ nodes }) => (nodes[0]?.shows_plot ? "Show table view" : "Show plot view"),
    icon: "chart",
    needs: "edit",
    when: picture,
    run: ({ session, ids, nodes }) => session.edit({ op: "update", ids, shows_plot: !nodes[0].shows_plot }),
  },
  download: {
    label: "Download image",
    icon: "download",
    when: picture,
    run: (target) => downloadPicture(picture(target)!, target.nodes[0].name).catch(showError),
  },
} satisfies Record<string, Command>;

export const SELECTING = {
  ...eachArrow("select", (way) => ({
    label: `Select ${ARROWS[way].to}`,
    keys: [way],
    when: anyNode,
    run: ({ session }) => selectNeighbour(session, way),
  })),
  ...eachArrow("extend", (way) => ({
    label: `Also select ${ARROWS[way].to}`,
    keys: [`shift+${way}`],
    when: some,
    run: ({ session }) => selectNeighbour(session, way, true),
  })),
  selectAll: {
    label: "Select all",
    icon: "select",
    keys: ["mod+a"],
    when: anyNode,
    run: ({ session, state }) => session.select(makerIds(state.nodes, state.order)),
  },
  edit: { label: "Edit the code", icon: "code", keys: ["enter"], when: one, run: focusEditor },
  escape: {
    label: "Back to the graph, then deselect",
    icon: "key-escape",
    keys: ["escape"],
    reach: "everywhere",
    run({ session }) {
      if (document.activeElement?.matches("body, .canvas") && !useUi.getState().fullScreen) session.select([]);
      useUi.setState({ fullScreen: false, edge: null });
      focusCanvas();
    },
  },
  search: {
    label: "Search names and code",
    icon: "search",
    keys: ["mod+shift+f"],
    reach: "everywhere",
    run: () => useUi.setState((ui) => ({ searches: ui.searches + 1 })),
  },
} satisfies Record<string, Command>;

const showSide = (side: Ui["side"], label: string, icon: Command["icon"]): Command => ({
  label,
  icon,
  run: () => useUi.setState({ side }),
});
const zoomBy = (zoom: number) => () => useUi.setState({ camera: { zoom } });

export const VIEWING = {
  fit: {
    label: "Zoom to fit",
    icon: "zoom-to-fit",
    keys: ["f"],
    when: onGraph,
    run: ({ state }) => fitInView(state.order),
  },
  fitSelection: {
    label: "Zoom to selection",
    icon: "locate",
    keys: ["space"],
    when: onGraph,
    run: ({ state, ids }) => fitInView(ids.length ? ids : state.order),
  },
  zoomIn: { label: "Zoom in", icon: "zoom-in", keys: ["plus", "="], when: onGraph, run: zoomBy(ZOOM_STEP) },
  zoomOut: { label: "Zoom out", icon: "zoom-out", keys: ["-"], when: onGraph, run: zoomBy(1 / ZOOM_STEP) },
  fullScreen: {
    label: "Full screen",
    icon: "fullscreen",
    keys: ["mod+alt+e"],
    reach: "everywhere",
    when: one,
    run: () => useUi.setState((ui) => ({ fullScreen: !ui.fullScreen })),
  },
  paths: {
    label: "Switch between Graph and Paths",
    wording: () => (useUi.getState().view === "graph" ? "Open in Paths" : "Show in Graph"),
    icon: "flow-linear",
    keys: ["v"],
    run({ ids }) {
      reveal(...ids);
      useUi.setState((ui) => ({ view: ui.view === "graph" ? "paths" : "graph", fullScreen: false }));
    },
  },
  descriptions: {
    label: "Show all descriptions",
    wording: () => `${useUi.getState().showsDescriptions ? "Hide" : "Show"} all descriptions`,
    icon: "align-left",
    run: () => useUi.setState((ui) => ({ showsDescriptions: !ui.showsDescriptions })),
  },
  console: showSide("console", "Open the console", "console"),
  globalCode: showSide("global", "Open the global code", "globe"),
  queue: showSide("queue", "Open the queue", "time"),
  history: showSide("history", "Open the history", "history"),
} satisfies Record<string, Command>;
