import { BaseEdge, type EdgeProps, getBezierPath } from "@xyflow/react";
import { memo } from "react";

import { useSession, useWorkbook } from "../../workbook-state/context";
import { RowsMark } from "../modes/CanvasMarks";

export const Link = memo(function Link(edge: EdgeProps) {
  const session = useSession();
  const editable = useWorkbook((state) => !state.info?.cannot_edit);
  const { target, targetX, targetY } = edge;
  const source = edge.sourceHandleId ?? edge.source;
  const [path, x, y] = getBezierPath({ ...edge, targetX: targetX - 3 });
  return (
    <>
      <BaseEdge path={path} />
      <path className="link-arrow" d={`M${targetX + 4} ${targetY}l-8 -4.5v9z`} />
      <RowsMark source={source} target={target} path={path} />
      {editable && (
        <g
          className="link-remove"
          role="button"
          aria-label="Remove edge"
          transform={`translate(${x} ${y})`}
          onClick={(event) => {
            event.stopPropagation();
            void session.edit({ op: "disconnect", source, target });
          }}
        >
          <circle r={9} />
          <path d="M-3 -3l6 6m0 -6l-6 6" />
        </g>
      )}
    </>
  );
});
