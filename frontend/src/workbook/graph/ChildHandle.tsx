import { Icon } from "@blueprintjs/core";
import { Handle, Position } from "@xyflow/react";

import { openPopupBelow } from "../../canvas/popup";
import { traitsOf } from "../../nodes/kinds";
import type { Node } from "../../workbook-state/types";
import { TransformItems } from "../NodeMenu";

/** Edges leave a node here. A card has one such handle, or else one for each of its outputs. */
export const ChildHandle = ({ node, editable }: { node: Node; editable: boolean }) => (
  <Handle
    type="source"
    id={traitsOf(node).isOutput ? node.id : undefined}
    position={Position.Right}
    isConnectable={editable}
  >
    {editable && (
      <button
        className="card-add"
        tabIndex={-1}
        aria-label={`Add a child of ${node.name}`}
        title="Click to add a child, or drag to connect"
        onClick={(event) => {
          event.stopPropagation();
          openPopupBelow(event.currentTarget, <TransformItems ids={[node.id]} />);
        }}
      >
        <Icon icon="plus" size={12} />
      </button>
    )}
  </Handle>
);
