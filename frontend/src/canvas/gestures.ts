import type { Node, NodeChangeset } from "@xyflow/react";
import type { MouseEvent } from "react";

import { type Positions, positionsOf } from "./layout";

/** A click with one of these keys adds to the selection. */
export const ADDING_KEYS = ["Control", "Meta", "Shift"];

interface Graph {
  readonly state: { selection: string[] };
  select(ids: string[]): unknown;
}

/** Returns the handlers by which the mouse selects and drags nodes. The screen keeps the selection and the places. */
export const selectingAndDragging = <N extends Node>(
  graph: Graph,
  drag: (to: Positions, isDropped: boolean) => void,
) => ({
  onNodesChange(changes: NodeChangeset<N>) {
    const selection = new Set(graph.state.selection);
    const moved = [];
    let [isSelecting, isDropped] = [false, false];
    for (const change of changes) {
      if (change.type === "select") {
        selection[change.selected ? "add" : "delete"](change.id);
        isSelecting = true;
      } else if (change.type === "position" && change.position) {
        moved.push({ id: change.id, ...change.position });
        isDropped = !change.dragging;
      }
    }
    if (moved.length) drag(positionsOf(moved), isDropped);
    if (isSelecting) graph.select([...selection]);
  },
  onNodeClick(event: MouseEvent, { id }: N) {
    if (!event.shiftKey && !event.ctrlKey && !event.metaKey) graph.select([id]);
  },
});
