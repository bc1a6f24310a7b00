import { Button, Icon, type IconName } from "@blueprintjs/core";
import type { ComponentType } from "react";

import { useRemembered } from "../../ui/remembered";
import { Splitter } from "../../ui/Splitter";
import "../../workbook/side/side.css";
import { useExplorer, useLineage } from "../state/explorer";
import { BuildsPanel } from "./BuildsPanel";
import { DetailsPanel } from "./DetailsPanel";
import { HealthPanel } from "./HealthPanel";
import { SchedulesPanel } from "./SchedulesPanel";
import { SearchPanel } from "./SearchPanel";
import { TracePanel } from "./TracePanel";

const PANELS: Record<string, { label: string; icon: IconName; Panel: ComponentType }> = {
  search: { label: "Search", icon: "search", Panel: SearchPanel },
  details: { label: "Details", icon: "properties", Panel: DetailsPanel },
  columns: { label: "Columns", icon: "column-layout", Panel: TracePanel },
  builds: { label: "Builds", icon: "build", Panel: BuildsPanel },
  schedules: { label: "Schedules", icon: "calendar", Panel: SchedulesPanel },
  health: { label: "Health", icon: "pulse", Panel: HealthPanel },
};

export function SidePanels() {
  const explorer = useExplorer();
  const side = useLineage((state) => state.side);
  const [width, setWidth] = useRemembered("lineage side width", 350);
  const open = side && PANELS[side];
  return (
    <>
      {open && (
        <>
          <Splitter label="Side panel width" pane="right" size={width} onResize={setWidth} min={320} max={900} />
          <aside className="side-panel" aria-label={open.label} style={{ width }}>
            <header className="side-header row">
              <h3 className="grow">{open.label}</h3>
              <Button
                variant="minimal"
                size="small"
                icon="cross"
                aria-label="Close the panel"
                onClick={() => explorer.set({ side: null })}
              />
            </header>
            <div className="lineage-panel">
              <open.Panel />
            </div>
          </aside>
        </>
      )}
      <nav className="side-rail" aria-label="Side panels">
        {Object.entries(PANELS).map(([name, { label, icon }]) => (
          <button
            key={name}
            aria-pressed={name === side}
            onClick={() => explorer.set({ side: name === side ? null : name })}
          >
            <Icon icon={icon} />
            {label}
          </button>
        ))}
      </nav>
    </>
  );
}
