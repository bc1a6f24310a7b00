import { Button } from "@blueprintjs/core";
import type { ComponentType } from "react";

import type { Language } from "../../code/CodeEditor";
import { TextEditor } from "../../editor/TextEditor";
import { ManualEntry } from "../../manual-entry/ManualEntry";
import { StepResult } from "../../nocode/StepResult";
import { StepsEditor } from "../../nocode/StepsEditor";
import { keyOf } from "../../nodes/outputs";
import { InstanceForm } from "../../templates/InstanceForm";
import { useWorkbook } from "../../workbook-state/context";
import type { Node } from "../../workbook-state/types";
import { reveal } from "../../workbook-state/ui";
import { OutputResults } from "../outputs/OutputResults";
import { ImportLogic } from "./ImportLogic";

interface Editor {
  /** The Logic tab shows this component. */
  Logic: ComponentType<{ node: Node }>;
  /** This component is shown beside the logic, in place of the plain results. */
  Result?: ComponentType<{ node: Node }>;
}

const code = (language: Language): Editor => ({
  Logic: ({ node }) =>
    node.template ? <InstanceForm node={node} /> : <TextEditor id={node.id} field="code" language={language} />,
  Result: OutputResults,
});

/** An output has no logic of its own, so its maker's is edited in its place. */
function MakerLogic({ node }: { node: Node }) {
  const maker = useWorkbook((state) => state.nodes[node.inputs[0].source]);
  if (!maker) return null;
  const { Logic } = EDITORS[maker.kind];
  return (
    <>
      <div className="node-banner row">
        <span className="muted ellipsis">Returned as “{keyOf(node)}” by</span>
        <Button size="small" variant="minimal" intent="primary" text={maker.name} onClick={() => reveal(maker.id)} />
      </div>
      <Logic node={maker} />
    </>
  );
}

export const EDITORS: Record<Node["kind"], Editor> = {
  python: code("python"),
  sql: code("sql"),
  r: code("r"),
  nocode: { Logic: StepsEditor, Result: StepResult },
  table: { Logic: ManualEntry },
  import: { Logic: ImportLogic },
  output: { Logic: MakerLogic, Result: OutputResults },
};
