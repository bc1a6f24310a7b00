import { useCallback } from "react";

import { ScheduleManager } from "../../schedules/ScheduleManager";
import { type Highlight, selectedNodes, useExplorer, useLineage } from "../state/explorer";
import { branchesOf } from "../state/view";

export function SchedulesPanel() {
  const explorer = useExplorer();
  const graph = useLineage((state) => state.graph);
  const selection = useLineage((state) => state.selection);
  const view = useLineage((state) => state.view);
  // A filled form outlives the closing of its panel, and must then leave the graph to the open one.
  const isOpen = useLineage((state) => state.side === "schedules");
  const highlight = useCallback(
    (notes: Highlight | null) => void (isOpen && explorer.set({ highlight: notes })),
    [explorer, isOpen],
  );
  const chosen = selectedNodes({ graph, selection }).filter((node) => node.kind === "dataset");
  const datasets = Object.fromEntries(chosen.map(({ id, name }) => [id, name!]));
  return <ScheduleManager scope={{ datasets, ...branchesOf(view) }} highlight={highlight} />;
}
