import { Icon } from "@blueprintjs/core";

import { useRemembered } from "../../ui/remembered";
import { Splitter } from "../../ui/Splitter";
import { useQueue } from "../../workbook-state/queue";
import { useUi } from "../../workbook-state/ui";
import { ConsolePanel } from "./console/ConsolePanel";
import { GlobalCodePanel } from "./GlobalCodePanel";
import { HistoryPanel } from "./HistoryPanel";
import { QueuePanel } from "./QueuePanel";
import "./side.css";

const PANELS = [
  { name: "console", label: "Console", icon: "console", hint: "Try code on any node's result", Panel: ConsolePanel },
  {
    name: "global",
    label: "Global code",
    icon: "code",
    hint: "Code that runs before each node",
    Panel: GlobalCodePanel,
  },
  { name: "queue", label: "Queue", icon: "numbered-list", hint: "Your running and waiting jobs", Panel: QueuePanel },
  { name: "history", label: "History", icon: "history", hint: "See and restore earlier versions", Panel: HistoryPanel },
] as const;

export function SidePanel() {
  const side = useUi((ui) => ui.side);
  const [width, setWidth] = useRemembered("side width", Math.min(420, Math.round(innerWidth * 0.27)));
  const open = PANELS.find((panel) => panel.name === side);
  return (
    <>
      {open && (
        <>
          <Splitter label="Side panel width" pane="right" size={width} onResize={setWidth} min={300} max={1100} />
          <aside className="side-panel" aria-label={open.label} style={{ width }}>
            <open.Panel />
          </aside>
        </>
      )}
      <nav className="side-rail" aria-label="Side panels">
        {PANELS.map(({ name, label, icon, hint }) => (
          <button
            key={name}
            title={hint}
            aria-pressed={name === side}
            onClick={() => useUi.setState({ side: name === side ? null : name })}
          >
            <Icon icon={icon} />
            {label}
            {name === "queue" && <QueueCount />}
          </button>
        ))}
      </nav>
    </>
  );
}

function QueueCount() {
  const total = useQueue().data?.total;
  return total ? <span className="side-count">{total}</span> : null;
}
