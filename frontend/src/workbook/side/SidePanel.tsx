import { SidePanels } from "../../ui/SidePanels";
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
  {
    name: "queue",
    label: "Queue",
    icon: "numbered-list",
    hint: "Your running and waiting jobs",
    Badge: QueueCount,
    Panel: QueuePanel,
  },
  { name: "history", label: "History", icon: "history", hint: "See and restore earlier versions", Panel: HistoryPanel },
] as const;

export function SidePanel() {
  const side = useUi((ui) => ui.side);
  const width = { key: "side width", initial: Math.min(420, Math.round(innerWidth * 0.27)), min: 300, max: 1100 };
  return <SidePanels panels={PANELS} open={side} onOpen={(side) => useUi.setState({ side })} width={width} />;
}

function QueueCount() {
  const total = useQueue().data?.total;
  return total ? <span className="side-count">{total}</span> : null;
}
