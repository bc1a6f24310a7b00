import type { Edge, Node } from "@xyflow/react";
import { useMemo } from "react";

import { cardShape, linkBetween, useStableElements } from "../../canvas/elements";
import { HEIGHT } from "../../canvas/layout";
import { useWorkbook } from "../../workbook-state/context";
import type { Positions } from "../../workbook-state/types";
import { useUi } from "../../workbook-state/ui";

export type FlowNode = Node<{ color?: string }>;

const SHAPE = cardShape(HEIGHT, 8);

/** Gives xyflow only places and selection. A card reads the rest from the store, so only the card is redrawn. */
export function useFlowNodes(dragged: Positions): FlowNode[] {
  const nodes = useWorkbook((state) => state.nodes);
  const moving = useWorkbook((state) => state.moving);
  const selection = useWorkbook((state) => state.selection);
  const groups = useWorkbook((state) => state.groups);
  const elements = useMemo(() => {
    const chosen = new Set(selection);
    const colors = new Map(groups.map((group) => [group.id, group.color]));
    return Object.values(nodes).map((node) => {
      const { id, group } = node;
      const { x, y } = dragged[id] ?? moving[id] ?? node;
      return { ...SHAPE, id, position: { x, y }, selected: chosen.has(id), data: { color: colors.get(group ?? "") } };
    });
  }, [nodes, moving, selection, groups, dragged]);
  return useStableElements(elements);
}

export function useFlowEdges(): Edge[] {
  const nodes = useWorkbook((state) => state.nodes);
  const selection = useWorkbook((state) => state.selection);
  const edge = useUi((ui) => ui.edge);
  const elements = useMemo(() => {
    const chosen = new Set(selection);
    return Object.values(nodes).flatMap(({ id: target, name, inputs }) =>
      inputs.map(({ source }) => ({
        ...linkBetween(source, target, chosen.has(source) || chosen.has(target)),
        ariaLabel: `${nodes[source].name} to ${name}`,
        selected: edge?.source === source && edge.target === target,
      })),
    );
  }, [nodes, selection, edge]);
  return useStableElements(elements);
}
