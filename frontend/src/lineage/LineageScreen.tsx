import { MenuItem } from "@blueprintjs/core";
import { ReactFlowProvider } from "@xyflow/react";
import { type ReactNode, useEffect } from "react";

import { TopBar } from "../shell/TopBar";
import { copyText, downloadText } from "../ui/copyAndDownload";
import { MenuButton } from "../ui/MenuButton";
import { Legend } from "./graph/Legend";
import { LineageCanvas } from "./graph/LineageCanvas";
import { toSvg } from "./graph/svg";
import "./lineage.css";
import { BottomTabs } from "./panels/BottomTabs";
import { SidePanel } from "./panels/SidePanel";
import { type Explorer, ExplorerContext, useExplorer, useLineage } from "./state/explorer";
import { addressOf, MAX_NODES_IN_LINK } from "./state/view";
import { BranchSettings } from "./toolbar/BranchSettings";
import { Toolbar } from "./toolbar/Toolbar";

interface Props {
  explorer: Explorer;
  /** A saved graph has this id. */
  resourceId?: string;
  actions: ReactNode;
}

export function LineageScreen({ explorer, resourceId, actions }: Props) {
  useEffect(() => explorer.watch(), [explorer]);
  return (
    <ExplorerContext value={explorer}>
      <div className="lineage">
        <TopBar title="Data Lineage" resourceId={resourceId}>
          <BranchSettings />
          {actions}
          <ExportMenu />
        </TopBar>
        <div className="lineage-body">
          <main>
            <Toolbar />
            <Legend />
            <ReactFlowProvider>
              <LineageCanvas />
            </ReactFlowProvider>
            <BottomTabs />
          </main>
          <SidePanel />
        </div>
      </div>
    </ExplorerContext>
  );
}

function ExportMenu() {
  const explorer = useExplorer();
  const isEmpty = useLineage((state) => !state.graph.nodes.length);
  const fits = useLineage((state) => Object.keys(state.view.nodes).length <= MAX_NODES_IN_LINK);
  function exportSvg() {
    const { graph, positions, view } = explorer.state;
    downloadText(toSvg(graph.nodes, positions, view), "lineage.svg");
  }
  return (
    <MenuButton variant="minimal" icon="export" text="Export" whyNot={isEmpty && "The graph is empty."}>
      <MenuItem icon="media" text="Export graph to SVG" onClick={exportSvg} />
      <MenuItem
        icon="link"
        text={fits ? "Copy link to this view" : "Too large for a link: save the graph"}
        disabled={!fits}
        onClick={() => copyText(location.origin + addressOf(explorer.state.view))}
      />
    </MenuButton>
  );
}
