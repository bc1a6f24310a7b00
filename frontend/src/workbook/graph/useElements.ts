import { type Edge, type Node, type NodeHandle, Position } from "@xyflow/react";
import { useMemo, useState } from "react";

import { HEIGHT, WIDTH } from "../../canvas/layout";
import { useWorkbook } from "../../workbook-state/context";
import type { Positions } from "../../workbook-state/types";
import { useUi } from "../../workbook-state/ui";

export type FlowNode = Node<{ color?: string }>;

const HANDLE = { y: HEIGHT / 2 - 4, width: 8, height: 8 };
const HANDLES: NodeHandle[] = [
  { ...HANDLE, type: "target", position: Position.Left, x: -4 },
  { ...HANDLE, type: "source", position: Position.Right, x: WIDTH - 4 },
];
const SIZE = { width: WIDTH, height: HEIGHT };
const SHAPE = { type: "card", ...SIZE, measured: SIZE, handles: HANDLES };

/** Makes a list in which an element, and the list itself, stays the same object until its signature changes. */
function keeper<T>() {
  let known = new Map<string, T>();
  let list: T[] = [];
  return (wanted: [signature: string, make: () => T][]) => {
    known = new Map(wanted.map(([signature, make]) => [signature, known.get(signature) ?? make()]));
    const next = [...known.values()];
    if (next.length !== list.length || next.some((element, index) => element !== list[index])) list = next;
    return list;
  };
}

/** What xyflow needs to know: places and selection. A card reads the rest from the store, so only it is redrawn. */
export function useFlowNodes(dragged: Positions): FlowNode[] {
  const nodes = useWorkbook((state) => state.nodes);
  const moving = useWorkbook((state) => state.moving);
  const selection = useWorkbook((state) => state.selection);
  const groups = useWorkbook((state) => state.groups);
  const [keep] = useState(keeper<FlowNode>);
  return useMemo(() => {
    const chosen = new Set(selection);
    const colors = new Map(groups.map((group) => [group.id, group.color]));
    return keep(
      Object.values(nodes).map((node) => {
        const { x, y } = dragged[node.id] ?? moving[node.id] ?? node;
        const [id, selected, color] = [node.id, chosen.has(node.id), colors.get(node.group ?? "")];
        return [
          `${id} ${x} ${y} ${selected} ${color}`,
          () => ({ ...SHAPE, id, position: { x, y }, selected, data: { color } }),
        ];
      }),
    );
  }, [keep, nodes, moving, selection, groups, dragged]);
}

export function useFlowEdges(): Edge[] {
  const nodes = useWorkbook((state) => state.nodes);
  const selection = useWorkbook((state) => state.selection);
  const edge = useUi((ui) => ui.edge);
  const [keep] = useState(keeper<Edge>);
  return useMemo(() => {
    const chosen = new Set(selection);
    return keep(
      Object.values(nodes).flatMap(({ id: target, name, inputs }) =>
        inputs.map(({ source }): [string, () => Edge] => {
          const id = `${source} ${target}`;
          const ariaLabel = `${nodes[source].name} to ${name}`;
          const selected = edge?.source === source && edge.target === target;
          const className = chosen.has(source) || chosen.has(target) ? "near" : "";
          const make = () => ({ id, source, target, type: "link", ariaLabel, selected, className });
          return [`${id} ${ariaLabel} ${selected} ${className}`, make];
        }),
      ),
    );
  }, [keep, nodes, selection, edge]);
}
