import { MenuDivider, NonIdealState, Spinner } from "@blueprintjs/core";
import type { EdgeProps } from "@xyflow/react";
import { memo, type MouseEvent, useMemo } from "react";

import { Failed } from "../../api/Failed";
import { Canvas, type Look } from "../../canvas/Canvas";
import { selectingAndDragging } from "../../canvas/gestures";
import { openPopup, Popup } from "../../canvas/popup";
import { type Explorer, useExplorer, useLineage } from "../state/explorer";
import { CommandItems, EXPANDING, runShortcut, SELECTING } from "../toolbar/commands";
import { type FlowNode, NodeCard } from "./NodeCard";
import { linkPaths } from "./svg";
import { useFlowEdges, useFlowNodes } from "./useElements";
import { useLineageCamera } from "./useLineageCamera";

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
// From afar a node is only its colour. A card may grow with its name until it nearly touches the next row.
const LOOK: Look = { farZoom: 0.2, largestNamePx: 32, nameRoomPx: 68 };

export function LineageCanvas() {
  const explorer = useExplorer();
  const nodes = useFlowNodes();
  const edges = useFlowEdges();
  const readOnly = useLineage((state) => state.readOnly);
  const locked = useLineage((state) => state.locked);
  const dims = useLineage((state) => state.highlight !== null);
  const handlers = useMemo(() => gestures(explorer), [explorer]);
  const camera = useLineageCamera();

  return (
    <Canvas
      aria-label="Lineage graph"
      className={dims ? "dims" : ""}
      camera={camera}
      look={LOOK}
      flow={{
        ...handlers,
        nodes,
        edges,
        nodeTypes: NODE_TYPES,
        edgeTypes: EDGE_TYPES,
        maxZoom: 2,
        nodesDraggable: !readOnly,
        nodesConnectable: false,
        elementsSelectable: !locked,
        elevateNodesOnSelect: false,
      }}
      onKeyDown={(event) => event.currentTarget.contains(event.target as Element) && runShortcut(explorer, event)}
    >
      {!nodes.length && <Empty />}
      <Popup />
    </Canvas>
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
    ...selectingAndDragging<FlowNode>(explorer, (to, isDropped) => {
      explorer.drag(to);
      if (isDropped) explorer.set({ view: explorer.pinned() });
    }),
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
