import type { IconName } from "@blueprintjs/core";
import type { ComponentType } from "react";

import { PanelHeader, SidePanels } from "../../ui/SidePanels";
import { useExplorer, useLineage } from "../state/explorer";
import { BuildsPanel } from "./BuildsPanel";
import { DetailsPanel } from "./DetailsPanel";
import { HealthPanel } from "./HealthPanel";
import { SchedulesPanel } from "./SchedulesPanel";
import { SearchPanel } from "./SearchPanel";
import { TracePanel } from "./TracePanel";

const panel = (name: string, label: string, icon: IconName, Body: ComponentType) => ({
  name,
  label,
  icon,
  Panel: () => (
    <>
      <PanelHeader title={label} />
      <div className="lineage-panel">
        <Body />
      </div>
    </>
  ),
});

const PANELS = [
  panel("search", "Search", "search", SearchPanel),
  panel("details", "Details", "properties", DetailsPanel),
  panel("columns", "Columns", "column-layout", TracePanel),
  panel("builds", "Builds", "build", BuildsPanel),
  panel("schedules", "Schedules", "calendar", SchedulesPanel),
  panel("health", "Health", "pulse", HealthPanel),
];
const WIDTH = { key: "lineage side width", initial: 350, min: 320, max: 900 };

export function SidePanel() {
  const explorer = useExplorer();
  const side = useLineage((state) => state.side);
  return <SidePanels panels={PANELS} open={side} onOpen={(side) => explorer.set({ side })} width={WIDTH} />;
}
