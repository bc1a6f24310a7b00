import { NonIdealState } from "@blueprintjs/core";

import { useWorkbook } from "../../workbook-state/context";
import { CommandButton } from "../commands/controls";

export function EmptyCanvas() {
  const editable = useWorkbook((state) => !state.info?.cannot_edit);
  if (!editable) return <NonIdealState className="canvas-empty" icon="data-lineage" title="This workbook is empty" />;
  return (
    <NonIdealState
      className="canvas-empty"
      icon="data-lineage"
      title="Start with some data"
      description="Import a dataset or drop a file here, then press + on its node to transform it with Python or SQL."
    >
      <div className="row">
        <CommandButton name="import" intent="primary" text="Choose a dataset" />
        <CommandButton name="table" text="Type a table" />
        <CommandButton name="new python" text="Write Python" />
      </div>
      <span className="muted">You can also paste nodes from another workbook. Press ? for the shortcuts.</span>
    </NonIdealState>
  );
}
