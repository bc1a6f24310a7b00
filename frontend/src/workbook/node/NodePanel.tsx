import { useRef } from "react";

import { useFocusRequest } from "../../editor/requests";
import { TestResult } from "../../node-tests/TestResult";
import { TestsTab } from "../../node-tests/TestsTab";
import { NODE_KINDS, traitsOf } from "../../nodes/kinds";
import { useOutputs } from "../../nodes/outputs";
import { Results } from "../../results/Results";
import { TabbedPane } from "../../results/TabbedPane";
import { useRemembered } from "../../ui/remembered";
import { Splitter } from "../../ui/Splitter";
import { useSession, useWorkbook } from "../../workbook-state/context";
import type { Node } from "../../workbook-state/types";
import { useUi } from "../../workbook-state/ui";
import { ModeNotices } from "../modes/ModeNotices";
import { OutsideNotice } from "../modes/Outside";
import { OutputList } from "../outputs/OutputList";
import { OutputOffer } from "../outputs/OutputOffer";
import { Description } from "./Description";
import { EDITORS } from "./editors";
import { Inputs } from "./Inputs";
import "./node.css";
import { NodeHeader } from "./NodeHeader";

/** Shows a node's logic beside its result, and fills its parent. */
export function NodePanel({ id }: { id: string }) {
  const node = useWorkbook((state) => state.nodes[id]);
  // A width of 0 stands for half the panel, whatever its size.
  const [width, setWidth] = useRemembered("logicWidth", 0);
  const logic = useRef<HTMLDivElement>(null);
  // Logic that is a form takes the focus here. Left unanswered, the request would go to the next editor that opens.
  useFocusRequest(id, () =>
    logic.current?.querySelector<HTMLElement>(".node-pane-body :enabled:not(fieldset)")?.focus(),
  );
  const wantsTests = useUi((ui) => ui.logicTab === "tests");
  const isSelected = useWorkbook((state) => state.selection.includes(id));
  if (!node) return null;
  const showsTests = wantsTests && isSelected && traitsOf(node).takesInputs;
  const Result = showsTests ? TestResult : (EDITORS[node.kind].Result ?? Results);
  return (
    <section key={id} className="node-panel" aria-label={`Panel of ${node.name}`}>
      <NodeHeader node={node} />
      <ModeNotices node={node} />
      <OutsideNotice node={node} />
      <OutputOffer id={id} />
      <div className="node-panes">
        <div ref={logic} className="node-logic" style={{ width: width || (traitsOf(node).isImport ? "28%" : "48%") }}>
          <LogicPane node={node} />
        </div>
        <Splitter label="Width of the logic" pane="left" size={width} min={240} max={4000} onResize={setWidth} />
        <Result node={node} />
      </div>
    </section>
  );
}

function LogicPane({ node }: { node: Node }) {
  const session = useSession();
  const { Logic } = EDITORS[node.kind];
  const hasInputs = NODE_KINDS[node.kind].takesInputs;
  const isSelected = useWorkbook((state) => state.selection.includes(node.id));
  const wanted = useUi((ui) => ui.logicTab);
  const outputs = useOutputs(node.id);
  const tabs = [
    { id: "logic" as const, title: traitsOf(node).isImport ? "Dataset" : "Logic" },
    ...(hasInputs ? [{ id: "inputs" as const, title: "Inputs", count: node.inputs.length }] : []),
    ...(traitsOf(node).isFunction ? [{ id: "outputs" as const, title: "Outputs", count: outputs.length }] : []),
    ...(hasInputs ? [{ id: "tests" as const, title: "Tests", count: node.tests.length }] : []),
    { id: "description" as const, title: "Description" },
  ];
  const tab = isSelected && tabs.some(({ id }) => id === wanted) ? wanted : "logic";
  return (
    <TabbedPane
      label="Logic"
      tab={tab}
      tabs={tabs}
      onChange={(logicTab) => {
        if (!isSelected) session.select([node.id]);
        useUi.setState({ logicTab });
      }}
    >
      {tab === "logic" && <Logic node={node} />}
      {tab === "inputs" && <Inputs node={node} />}
      {tab === "outputs" && <OutputList node={node} />}
      {tab === "tests" && <TestsTab node={node} />}
      {tab === "description" && <Description id={node.id} />}
    </TabbedPane>
  );
}
