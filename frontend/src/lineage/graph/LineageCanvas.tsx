import "@xyflow/react/base.css";

import { MenuDivider, NonIdealState, Spinner } from "@blueprintjs/core";
import {
  Background,
  type EdgeProps,
  type NodeChangeset,
  ReactFlow,
  SelectionMode,
  useViewportStore,
} from "@xyflow/react";
import { memo, type MouseEvent, useMemo, useRef } from "react";

import { Failed } from "../../api/Failed";
import { positionsOf } from "../../canvas/layout";
import { useNameSize } from "../../canvas/NodeName";
import { openPopup, Popup } from "../../canvas/popup";
import { useDark } from "../../ui/theme";
import "../../canvas/canvas.css";
import { type Explorer, useExplorer, useLineage } from "../state/explorer";
import { CommandItems, EXPANDING, runShortcut, SELECTING } from "../toolbar/commands";
import { type FlowNode, NodeCard } from "./NodeCard";
import { linkPaths } from "./svg";
import { useCamera } from "./useLineageCamera";
import { useFlowEdges, useFlowNodes } from "./useElements";

const Link = memo(function Link({ sourceX, sourceY, targetX, targetY }: EdgeProps) {
  const { line, head } = linkPaths({ x: sourceX, y: sourceY }, { x: targetX, y: targetY });
  return (
    <>
      <path className="react-flow__edge-path" d={line} />
      <path className="link-arrow" d={head} />
    </>
  );
});

const NODE_TYPES = { card: NodeCard };
const EDGE_TYPES = { link: Link };
const ADDING_KEYS = ["Control", "Meta", "Shift"];
const NO_CREDIT = { hideAttribution: true };
/** Below this, words can't be read, and a node is only its colour. */
const FAR_ZOOM = 0.2;
const LARGEST_NAME_PX = 32;
// A card may grow until it nearly touches the next row.
const NAME_ROOM_PX = 68;

export function GraphCanvas() {
  const explorer = useExplorer();
  const frame = useRef<HTMLDivElement>(null);
  const nodes = useFlowNodes();
  const edges = useFlowEdges();
  const readOnly = useLineage((state) => state.readOnly);
  const locked = useLineage((state) => state.locked);
  const dims = useLineage((state) => state.highlight !== null);
  const far = useViewportStore((view) => view.transform[2] < FAR_ZOOM);
  const names = useNameSize(LARGEST_NAME_PX, NAME_ROOM_PX);
  const handlers = useMemo(() => gestures(explorer), [explorer]);
  useCamera(frame);

  return (
    <div
      ref={frame}
      className={`canvas ${far ? "far" : ""} ${dims ? "dims" : ""}`}
      tabIndex={0}
      role="region"
      aria-label="Lineage graph"
      {...names}
      onKeyDown={(event) => event.currentTarget.contains(event.target as Element) && runShortcut(explorer, event)}
    >
      <ReactFlow
        {...handlers}
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        forceColorMode={useDark() ? "dark" : "light"}
        minZoom={0.05}
        maxZoom={2}
        nodesDraggable={!readOnly}
        nodesConnectable={false}
        elementsSelectable={!locked}
        elevateNodesOnSelect={false}
        nodeDragThreshold={3}
        selectNodesOnDrag={false}
        zoomOnDoubleClick={false}
        selectionMode={SelectionMode.Partial}
        multiSelectionKeyCode={ADDING_KEYS}
        disableKeyboardA11y
        nodesFocusable={false}
        edgesFocusable={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        proOptions={NO_CREDIT}
      >
        <Background gap={20} color={far ? "transparent" : "var(--dots)"} bgColor="var(--bg)" />
      </ReactFlow>
      {!nodes.length && <Empty />}
      <Popup />
    </div>
  );
}

function Empty() {
  const explorer = useExplorer();
  const { loading, error, readOnly } = useLineage((state) => state);
  const description = readOnly
    ? "It has nothing that you can view."
    : "Search for a dataset, then add what it is linked to.";
  return (
    <div className="lineage-empty">
      {error ? (
        <Failed error={error} retry={explorer.load} />
      ) : loading ? (
        <Spinner size={20} aria-label="Loading" />
      ) : (
        <NonIdealState icon="graph" iconSize={32} title="The graph is empty" description={description} />
      )}
    </div>
  );
}

function gestures(explorer: Explorer) {
  return {
    onNodesChange(changes: NodeChangeset<FlowNode>) {
      const selection = new Set(explorer.state.selection);
      const moved = [];
      let selecting = false;
      for (const change of changes) {
        if (change.type === "position" && change.position) moved.push({ id: change.id, ...change.position });
        if (change.type !== "select") continue;
        selection[change.selected ? "add" : "delete"](change.id);
        selecting = true;
      }
      if (moved.length) explorer.drag(positionsOf(moved));
      if (selecting) explorer.select(selection);
    },
    onNodeDragStop: () => explorer.set({ view: explorer.pinned() }),
    onNodeClick(event: MouseEvent, { id }: FlowNode) {
      if (!event.shiftKey && !event.ctrlKey && !event.metaKey) explorer.select([id]);
    },
    onNodeContextMenu(event: MouseEvent, { id }: FlowNode) {
      event.preventDefault();
      if (!explorer.state.selection.includes(id)) explorer.select([id]);
      openPopup(
        event,
        <>
          <CommandItems names={EXPANDING} />
          <MenuDivider />
          <CommandItems names={[...SELECTING, "remove"]} />
        </>,
      );
    },
  };
}
