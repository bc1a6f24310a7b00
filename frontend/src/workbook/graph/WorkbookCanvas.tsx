import { type Edge, type EdgeChangeset, MiniMap, type OnConnectEnd, useReactFlow } from "@xyflow/react";
import { type MouseEvent as ReactMouseEvent, useMemo, useState } from "react";

import { Canvas, type Look } from "../../canvas/Canvas";
import { DETAIL_ZOOM, MINIMAP_SIZE } from "../../canvas/framing";
import { selectingAndDragging } from "../../canvas/gestures";
import { HEIGHT } from "../../canvas/layout";
import { openPopup } from "../../canvas/popup";
import { traitsOf } from "../../nodes/kinds";
import { useSession, useWorkbook } from "../../workbook-state/context";
import type { WorkbookSession } from "../../workbook-state/session";
import type { Positions } from "../../workbook-state/types";
import { useUi } from "../../workbook-state/ui";
import { CommandItem } from "../commands/controls";
import { CanvasMenuItems, NodeMenuItems, TransformItems } from "../NodeMenu";
import { BulkActions } from "./BulkActions";
import { Card } from "./Card";
import { EmptyCanvas } from "./EmptyCanvas";
import "./graph.css";
import { Link } from "./Link";
import { type FlowNode, useFlowEdges, useFlowNodes } from "./useElements";
import { useFileDrop } from "./useFileDrop";
import { useWorkbookCamera } from "./useWorkbookCamera";

const NODE_TYPES = { card: Card };
const EDGE_TYPES = { link: Link };
// In a smaller graph, drawing nodes as they pan into sight costs more than it saves.
const CULL_FROM_NODES = 50;
const MINIMAP_FROM_NODES = 2;
// A name has the room that a distant card has above its state.
const LOOK: Look = { farZoom: DETAIL_ZOOM, dotSize: 1.6, hasFarDots: true, largestNamePx: 46, nameRoomPx: 100 };
const colorOf = (node: FlowNode) => node.data.color ?? "var(--link)";
const endsOf = ({ source, sourceHandle, target }: Edge) => ({ source: sourceHandle ?? source, target });

export function WorkbookCanvas() {
  const session = useSession();
  const flow = useReactFlow();
  const [dragged, setDragged] = useState<Positions>({});
  const nodes = useFlowNodes(dragged);
  const edges = useFlowEdges();
  const editable = useWorkbook((state) => !state.info?.cannot_edit);
  const handlers = useMemo(() => gestures(session, flow, setDragged), [session, flow]);
  const fileDrop = useFileDrop();
  const camera = useWorkbookCamera();

  return (
    <Canvas
      aria-label="Graph"
      camera={camera}
      look={LOOK}
      flow={{
        ...handlers,
        nodes,
        edges,
        nodeTypes: NODE_TYPES,
        edgeTypes: EDGE_TYPES,
        maxZoom: 2.5,
        onlyRenderVisibleElements: nodes.length >= CULL_FROM_NODES,
        nodesDraggable: editable,
        nodesConnectable: editable,
        connectionDragThreshold: 4,
        connectOnClick: false,
        children: nodes.length >= MINIMAP_FROM_NODES && (
          <MiniMap pannable zoomable {...MINIMAP_SIZE} nodeColor={colorOf} nodeBorderRadius={14} ariaLabel="Minimap" />
        ),
      }}
      {...fileDrop}
    >
      {!nodes.length && <EmptyCanvas />}
      <BulkActions />
    </Canvas>
  );
}

function gestures(session: WorkbookSession, flow: ReturnType<typeof useReactFlow>, drag: (to: Positions) => void) {
  function pointAt({ clientX, clientY }: { clientX: number; clientY: number }) {
    const { x, y } = flow.screenToFlowPosition({ x: clientX, y: clientY });
    return { x: Math.round(x), y: Math.round(y - HEIGHT / 2) };
  }

  // An edge may be dropped anywhere on a node, or on empty canvas to make a child there.
  const onConnectEnd: OnConnectEnd = (event, { fromNode, fromHandle, toNode }) => {
    if (!fromNode) return;
    const pointer = "changedTouches" in event ? event.changedTouches[0] : event;
    const under = document.elementFromPoint(pointer.clientX, pointer.clientY);
    const other = under?.closest<HTMLElement>(".react-flow__node")?.dataset.id ?? toNode?.id;
    const [from, forwards] = [fromHandle?.id ?? fromNode.id, fromHandle?.type === "source"];
    if (other && other !== fromNode.id) {
      const port = under?.closest<HTMLElement>("[data-port]")?.dataset.port;
      const [source, target] = forwards ? [from, other] : [port ?? other, from];
      void session.edit({ op: "connect", source, target });
    } else if (!other && forwards && under?.closest(".canvas"))
      openPopup(pointer, <TransformItems ids={[from]} at={pointAt(pointer)} />);
  };

  // xyflow takes only cards out of the selection.
  const deselectPorts = () =>
    session.select(session.state.selection.filter((id) => !traitsOf(session.state.nodes[id]).isOutput));

  return {
    onConnectEnd,
    onPaneClick: deselectPorts,
    ...selectingAndDragging<FlowNode>(session, (to, isDropped) => {
      if (isDropped) void session.move(to);
      drag(isDropped ? {} : to);
    }),
    onEdgesChange(changes: EdgeChangeset) {
      if ([...changes].some((change) => change.type === "select" && !change.selected)) useUi.setState({ edge: null });
    },
    onEdgeClick(_: unknown, edge: Edge) {
      session.select([]);
      useUi.setState({ edge: endsOf(edge) });
    },
    onSelectionStart() {
      useUi.setState({ boxing: true });
      deselectPorts();
    },
    onSelectionEnd: () => useUi.setState({ boxing: false }),
    onNodeContextMenu(event: ReactMouseEvent, { id }: FlowNode) {
      event.preventDefault();
      const { selection } = session.state;
      openPopup(event, <NodeMenuItems onCanvas ids={selection.includes(id) ? selection : [id]} />);
    },
    onEdgeContextMenu(event: ReactMouseEvent, edge: Edge) {
      event.preventDefault();
      session.select([]);
      useUi.setState({ edge: endsOf(edge) });
      openPopup(event, <CommandItem name="delete" />);
    },
    onPaneContextMenu(event: ReactMouseEvent | MouseEvent) {
      event.preventDefault();
      openPopup(event, <CanvasMenuItems at={pointAt(event)} />);
    },
  };
}
