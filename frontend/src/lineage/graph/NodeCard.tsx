import { Icon } from "@blueprintjs/core";
import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { type CSSProperties, memo } from "react";

import { isActive, isUnbuilt } from "../../builds/builds";
import { Status } from "../../builds/Status";
import { NodeName } from "../../canvas/NodeName";
import { formatCount } from "../../ui/time";
import { useExplorer } from "../state/explorer";
import { destinationOf, kindOf, nameOf } from "../state/kinds";
import type { LineageNode } from "../state/view";
import "./card.css";

export type CardData = { node: LineageNode; color: string; text: string; note?: string; readOnly: boolean };
export type FlowNode = Node<CardData>;

const SIDES = {
  parents: { sign: "<", all: "ancestors" },
  children: { sign: ">", all: "descendants" },
} as const;

function Card({ data: { node, color, text, note, readOnly }, selected }: NodeProps<FlowNode>) {
  const { job } = node;
  return (
    <div
      className="canvas-card lineage-card"
      role="group"
      aria-label={nameOf(node)}
      aria-current={selected}
      data-kind={node.kind}
      data-highlighted={note !== undefined}
      title={node.path}
      style={{ "--swatch": color } as CSSProperties}
    >
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <div className="row">
        <Icon icon={kindOf(node).icon} size={13} />
        <NodeName name={nameOf(node)} />
        {job && (isActive(job) || isUnbuilt(job)) && <Status status={job.status} text="" />}
      </div>
      <div className="lineage-card-text ellipsis">{text}</div>
      {node.destination && (
        <div className="lineage-card-destination ellipsis" title={`Sends to ${destinationOf(node)}`}>
          → {destinationOf(node)}
        </div>
      )}
      {note && (
        <div className="lineage-card-note ellipsis" title={note}>
          {note}
        </div>
      )}
      {!readOnly && node.more_parents > 0 && <More node={node} side="parents" count={node.more_parents} />}
      {!readOnly && node.more_children > 0 && <More node={node} side="children" count={node.more_children} />}
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </div>
  );
}

// Moving a node changes its props, but nothing that the card draws.
export const NodeCard = memo(Card, (a, b) => a.data === b.data && a.selected === b.selected);

function More({ node, side, count }: { node: LineageNode; side: keyof typeof SIDES; count: number }) {
  const explorer = useExplorer();
  const { sign, all } = SIDES[side];
  return (
    <button
      className={`lineage-more ${side} nodrag`}
      aria-label={`Add the ${side} of ${nameOf(node)}`}
      title={`Add its ${side} (${formatCount(count)} more). Shift-click adds all ${all}.`}
      onClick={(event) => {
        event.stopPropagation();
        void explorer.expand([node.id], event.shiftKey ? all : side);
      }}
    >
      {sign}
    </button>
  );
}
