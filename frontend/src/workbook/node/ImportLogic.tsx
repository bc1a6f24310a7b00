import { ColumnList, useColumns } from "../../editor/ColumnList";
import { locationOf } from "../../resources/kinds";
import { useResource } from "../../resources/useResource";
import { useWorkbook } from "../../workbook-state/context";
import type { Node } from "../../workbook-state/types";
import { CommandButton } from "../commands/controls";

export function ImportLogic({ node: { id } }: { node: Node }) {
  const dataset = useWorkbook((state) => state.states[id]?.dataset);
  const resource = useResource(dataset?.id).data;
  const columns = useColumns([id])?.[id];

  return (
    <div className="node-sheet">
      <div className="node-import row">
        <div className="grow">
          <div className="ellipsis">
            <b>{dataset?.name}</b>
            {dataset?.branch && <span className="muted"> on {dataset.branch}</span>}
          </div>
          <div className="muted ellipsis">{resource && locationOf(resource)}</div>
        </div>
        {dataset && <CommandButton name="importBranch" ids={[id]} size="small" />}
        <CommandButton name="bind" ids={[id]} size="small" />
      </div>
      {columns && <ColumnList columns={columns} />}
    </div>
  );
}
