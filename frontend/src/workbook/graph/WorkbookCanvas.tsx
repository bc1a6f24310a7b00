import "@xyflow/react/base.css";

import {
  Background,
  type EdgeChangeset,
  MiniMap,
  type NodeChangeset,
  type OnConnectEnd,
  ReactFlow,
  SelectionMode,
  useReactFlow,
  useViewportStore,
} from "@xyflow/react";
import { type MouseEvent as ReactMouseEvent, useMemo, useRef, useState } from "react";

import { DETAIL_ZOOM, MIN_ZOOM, MINIMAP_SIZE } from "../../canvas/framing";
import { HEIGHT, positionsOf } from "../../canvas/layout";
import { useNameSize } from "../../canvas/NodeName";
import { openPopup } from "../../canvas/popup";
import { useDark } from "../../ui/theme";
import { useSession, useWorkbook } from "../../workbook-state/context";
import type { WorkbookSession } from "../../workbook-state/session";
import type { Positions } from "../../workbook-state/types";
import { useUi } from "../../workbook-state/ui";
import { CommandItem } from "../commands/controls";
import { CanvasMenuItems, NodeMenuItems, TransformItems } from "../NodeMenu";
import { BulkActions } from "./BulkActions";
import "../../canvas/canvas.css";
import { Card } from "./Card";
import { EmptyCanvas } from "./EmptyCanvas";
import { Link } from "./Link";
import { useCamera } from "./useWorkbookCamera";
import { type FlowNode, useFlowEdges, useFlowNodes } from "./useElements";
import { useFileDrop } from "./useFileDrop";

const NODE_TYPES = { card: Card };
const EDGE_TYPES = { link: Link };
const ADDING_KEYS = ["Control", "Meta", "Shift"];
const NO_CREDIT = { hideAttribution: true };
// In a smaller graph, drawing nodes as they pan into sight costs more than it saves.
const CULL_FROM_NODES = 50;
const MINIMAP_FROM_NODES = 2;
const LARGEST_NAME_PX = 46;
// What a distant card has above its state.
const NAME_ROOM_PX = 100;
// xyflow keeps a press to itself, but open menus wait for one on the document in order to close.
const closeMenus = () => document.body.dispatchEvent(new MouseEvent("mousedown", { bubbles: true }));
const colorOf = (node: FlowNode) => node.data.color ?? "var(--link)";

export function Canvas() {
  const session = useSession();
  const flow = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  const [dragged, setDragged] = useState<Positions>({});
  const nodes = useFlowNodes(dragged);
  const edges = useFlowEdges();
  const editable = useWorkbook((state) => !state.info?.cannot_edit);
  const far = useViewportStore((view) => view.transform[2] < DETAIL_ZOOM);
  const names = useNameSize(LARGEST_NAME_PX, NAME_ROOM_PX);
  const handlers = useMemo(() => gestures(session, flow, setDragged), [session, flow]);
  const fileDrop = useFileDrop();
  useCamera(frame);

  return (
    <div
      ref={frame}
      className={far ? "canvas far" : "canvas"}
      tabIndex={0}
      role="region"
      aria-label="Graph"
      onMouseDownCapture={closeMenus}
      {...names}
      {...fileDrop}
    >
      <ReactFlow
        {...handlers}
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        forceColorMode={useDark() ? "dark" : "light"}
        minZoom={MIN_ZOOM}
        maxZoom={2.5}
        onlyRenderVisibleElements={nodes.length >= CULL_FROM_NODES}
        nodesDraggable={editable}
        nodesConnectable={editable}
        nodeDragThreshold={3}
        connectionDragThreshold={4}
        selectNodesOnDrag={false}
        connectOnClick={false}
        zoomOnDoubleClick={false}
        selectionMode={SelectionMode.Partial}
        multiSelectionKeyCode={ADDING_KEYS}
        // The keyboard belongs to the commands.
        disableKeyboardA11y
        nodesFocusable={false}
        edgesFocusable={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        proOptions={NO_CREDIT}
      >
        <Background gap={20} size={1.6} color="var(--dots)" bgColor="var(--bg)" />
        {nodes.length >= MINIMAP_FROM_NODES && (
          <MiniMap pannable zoomable {...MINIMAP_SIZE} nodeColor={colorOf} nodeBorderRadius={14} ariaLabel="Minimap" />
        )}
      </ReactFlow>
      {!nodes.length && <EmptyCanvas />}
      <BulkActions />
    </div>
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
    const forwards = fromHandle?.type === "source";
    if (other && other !== fromNode.id) {
      const [source, target] = forwards ? [fromNode.id, other] : [other, fromNode.id];
      void session.edit({ op: "connect", source, target });
    } else if (!other && forwards && under?.closest(".canvas"))
      openPopup(pointer, <TransformItems ids={[fromNode.id]} at={pointAt(pointer)} />);
  };

  return {
    onConnectEnd,
    onNodesChange(changes: NodeChangeset<FlowNode>) {
      const selection = new Set(session.state.selection);
      const moved = [];
      let dropped = false;
      for (const change of changes) {
        if (change.type === "select") selection[change.selected ? "add" : "delete"](change.id);
        if (change.type !== "position" || !change.position) continue;
        moved.push({ id: change.id, ...change.position });
        dropped = !change.dragging;
      }
      if (!moved.length) return session.select([...selection]);
      if (dropped) void session.move(positionsOf(moved));
      drag(dropped ? {} : positionsOf(moved));
    },
    onEdgesChange(changes: EdgeChangeset) {
      if ([...changes].some((change) => change.type === "select" && !change.selected)) useUi.setState({ edge: null });
    },
    onEdgeClick(_: unknown, { source, target }: { source: string; target: string }) {
      session.select([]);
      useUi.setState({ edge: { source, target } });
    },
    onNodeClick(event: ReactMouseEvent, { id }: FlowNode) {
      if (!event.shiftKey && !event.ctrlKey && !event.metaKey) session.select([id]);
    },
    onSelectionStart: () => useUi.setState({ boxing: true }),
    onSelectionEnd: () => useUi.setState({ boxing: false }),
    onNodeContextMenu(event: ReactMouseEvent, { id }: FlowNode) {
      event.preventDefault();
      const { selection } = session.state;
      openPopup(event, <NodeMenuItems onCanvas ids={selection.includes(id) ? selection : [id]} />);
    },
    onEdgeContextMenu(event: ReactMouseEvent, { source, target }: { source: string; target: string }) {
      event.preventDefault();
      session.select([]);
      useUi.setState({ edge: { source, target } });
      openPopup(event, <CommandItem name="delete" />);
    },
    onPaneContextMenu(event: ReactMouseEvent | MouseEvent) {
      event.preventDefault();
      openPopup(event, <CanvasMenuItems at={pointAt(event)} />);
    },
  };
}
