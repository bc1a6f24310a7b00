import { Spinner } from "@blueprintjs/core";
import { ReactFlowProvider } from "@xyflow/react";
import { memo, useEffect, useLayoutEffect, useState } from "react";
import { useLocation, useParams, useSearchParams } from "react-router";

import { Failed } from "../api/Failed";
import { Popup } from "../canvas/popup";
import { TopBar } from "../shell/TopBar";
import { useRemembered } from "../ui/remembered";
import { Splitter } from "../ui/Splitter";
import { useSession, useWorkbook, WorkbookProvider } from "../workbook-state/context";
import { reveal, useUi } from "../workbook-state/ui";
import { useShortcuts } from "./commands/useShortcuts";
import { Contents } from "./contents/Contents";
import { WorkbookCanvas } from "./graph/WorkbookCanvas";
import { NodePanel } from "./node/NodePanel";
import { Paths } from "./paths/Paths";
import { SidePanel } from "./side/SidePanel";
import { Toolbar } from "./Toolbar";
import { UnsavedText } from "./UnsavedText";
import "./workbook.css";
import { WorkbookBar } from "./WorkbookBar";

export function WorkbookPage() {
  const id = useParams().id!;
  const branch = useSearchParams()[0].get("branch") ?? "master";
  return (
    <WorkbookProvider key={`${id} ${branch}`} id={id} branch={branch}>
      <Loader />
    </WorkbookProvider>
  );
}

function Loader() {
  const session = useSession();
  const error = useWorkbook((state) => state.error);
  const ready = useWorkbook((state) => state.info !== null && state.revision > 0);
  if (ready && !error) return <Screen />;
  return (
    <div className="workbook">
      <TopBar resourceId={session.id} title="Workbook" />
      <div className="workbook-waiting">
        {error ? <Failed error={error} retry={() => location.reload()} /> : <Spinner size={28} />}
      </div>
    </div>
  );
}

function Screen() {
  const [showsContents, setShowsContents] = useRemembered("workbook.contents", true);
  useSelectionLinks();
  useShortcuts();
  useEffect(
    () => useUi.subscribe((ui, old) => ui.searches !== old.searches && setShowsContents(true)),
    [setShowsContents],
  );

  return (
    <div className="workbook">
      <WorkbookBar />
      <div className="workbook-panes">
        <Contents hidden={!showsContents} />
        <main>
          <Toolbar showsContents={showsContents} onContents={setShowsContents} />
          <View />
        </main>
        {/* A click here takes the focus, and with it the keys, from the graph. */}
        <div className="workbook-side" tabIndex={-1}>
          <SidePanel />
        </div>
      </div>
      <UnsavedText />
      <Popup />
      <Announcer />
    </div>
  );
}

function View() {
  if (useUi((ui) => ui.view) === "paths") return <Paths />;
  return (
    <>
      <ReactFlowProvider>
        <WorkbookCanvas />
      </ReactFlowProvider>
      <NodePane />
    </>
  );
}

const StillNodePanel = memo(NodePanel);

function NodePane() {
  const [height, setHeight] = useRemembered("workbook.panel", Math.round(innerHeight * 0.46));
  const selected = useWorkbook(({ selection }) => (selection.length === 1 ? selection[0] : null));
  const boxing = useUi((ui) => ui.boxing);
  const fullScreen = useUi((ui) => ui.fullScreen);
  // The canvas must not change size under a selection box.
  const [id, setId] = useState(selected);
  if (!boxing && id !== selected) setId(selected);
  if (!id) return null;
  return (
    <>
      <Splitter label="Resize the node panel" pane="bottom" size={height} onResize={setHeight} min={140} />
      <div className={fullScreen ? "workbook-node full" : "workbook-node"} style={{ flexBasis: height }} tabIndex={-1}>
        <StillNodePanel id={id} />
      </div>
    </>
  );
}

function Announcer() {
  const words = useWorkbook(({ selection, nodes }) =>
    selection.length === 1 ? nodes[selection[0]]?.name : `${selection.length} nodes`,
  );
  return (
    <div className="workbook-announcer" aria-live="polite">
      {`Selected ${words}`}
    </div>
  );
}

/** Ties the selection to `reveal` and to the address, whose `node` is an id or a name. */
function useSelectionLinks() {
  const session = useSession();
  const { search, key } = useLocation();

  useLayoutEffect(() => {
    const stopRevealing = useUi.subscribe(({ revealed }, old) => {
      if (revealed && revealed !== old.revealed) session.select(revealed.ids.filter((id) => id in session.state.nodes));
    });
    const stopLinking = session.store.subscribe(({ selection }, old) => {
      if (selection === old.selection) return;
      if (selection.length) useUi.setState({ edge: null });
      if (selection.length !== 1) useUi.setState({ fullScreen: false });
      const url = new URL(location.href);
      if (selection.length === 1) url.searchParams.set("node", selection[0]);
      else url.searchParams.delete("node");
      // The address changes without the router, which would draw the whole page again.
      if (url.href !== location.href) history.replaceState(history.state, "", url);
    });
    return () => {
      stopRevealing();
      stopLinking();
      useUi.setState({ fullScreen: false, renaming: null, edge: null, boxing: false, view: "graph" });
    };
  }, [session]);

  useLayoutEffect(() => {
    const linked = new URLSearchParams(search).get("node");
    const node = Object.values(session.state.nodes).find(({ id, name }) => linked === id || linked === name);
    if (node) reveal(node.id);
  }, [session, search, key]);
}
