import { useCallback } from "react";

import { ScheduleManager } from "../../schedules/ScheduleManager";
import { type Highlight, selectedNodes, useExplorer, useLineage } from "../state/explorer";
import { branchesOf } from "../state/view";

export function SchedulesPanel() {
  const explorer = useExplorer();
  const graph = useLineage((state) => state.graph);
  const selection = useLineage((state) => state.selection);
  const view = useLineage((state) => state.view);
  const highlight = useCallback((notes: Highlight | null) => explorer.set({ highlight: notes }), [explorer]);
  const chosen = selectedNodes({ graph, selection }).filter((node) => node.kind === "dataset");
  const datasets = Object.fromEntries(chosen.map(({ id, name }) => [id, name!]));
  return <ScheduleManager scope={{ datasets, ...branchesOf(view) }} highlight={highlight} />;
}
