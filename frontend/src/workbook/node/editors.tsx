import type { ComponentType } from "react";

import type { Language } from "../../code/CodeEditor";
import { TextEditor } from "../../editor/TextEditor";
import { ManualEntry } from "../../manual-entry/ManualEntry";
import { StepResult } from "../../nocode/StepResult";
import { StepsEditor } from "../../nocode/StepsEditor";
import { InstanceForm } from "../../templates/InstanceForm";
import type { Node } from "../../workbook-state/types";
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
});

export const EDITORS: Record<Node["kind"], Editor> = {
  python: code("python"),
  sql: code("sql"),
  r: code("r"),
  nocode: { Logic: StepsEditor, Result: StepResult },
  table: { Logic: ManualEntry },
  import: { Logic: ImportLogic },
};
