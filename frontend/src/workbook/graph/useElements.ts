import type { Edge, Node } from "@xyflow/react";
import { useMemo } from "react";

import { cardShape, linkBetween, useStableElements } from "../../canvas/elements";
import { HEIGHT, heightWith } from "../../canvas/layout";
import { traitsOf } from "../../nodes/kinds";
import { makerId, outputsOf, withOutputs } from "../../nodes/outputs";
import { useWorkbook } from "../../workbook-state/context";
import type { Positions, WorkbookState } from "../../workbook-state/types";
import { useUi } from "../../workbook-state/ui";

export type FlowNode = Node<{ color?: string }>;

const HANDLE = 8;
const SHAPE = cardShape(HEIGHT, HANDLE);

const cardsIn = (nodes: WorkbookState["nodes"]) => Object.values(nodes).filter((node) => !traitsOf(node).isOutput);

/** Gives xyflow only places and selection. A card reads the rest from the store, so only the card is redrawn. */
export function useFlowNodes(dragged: Positions): FlowNode[] {
  const nodes = useWorkbook((state) => state.nodes);
  const moving = useWorkbook((state) => state.moving);
  const selection = useWorkbook((state) => state.selection);
  const groups = useWorkbook((state) => state.groups);
  const elements = useMemo(() => {
    const chosen = new Set(selection);
    const colors = new Map(groups.map((group) => [group.id, group.color]));
    return cardsIn(nodes).map((node) => {
      const { id, group } = node;
      const { x, y } = dragged[id] ?? moving[id] ?? node;
      const ports = outputsOf(nodes, id).map((output) => output.id);
      const shape = ports.length ? cardShape(heightWith(ports.length), HANDLE, ports) : SHAPE;
      return { ...shape, id, position: { x, y }, selected: chosen.has(id), data: { color: colors.get(group ?? "") } };
    });
  }, [nodes, moving, selection, groups, dragged]);
  return useStableElements(elements);
}

export function useFlowEdges(): Edge[] {
  const nodes = useWorkbook((state) => state.nodes);
  const selection = useWorkbook((state) => state.selection);
  const edge = useUi((ui) => ui.edge);
  const elements = useMemo(() => {
    const chosen = new Set(withOutputs(nodes, selection));
    return cardsIn(nodes).flatMap(({ id: target, name, inputs }) =>
      inputs.map(({ source }) => ({
        ...linkBetween(source, target, chosen.has(source) || chosen.has(target)),
        ...(traitsOf(nodes[source]).isOutput && { source: makerId(nodes, source), sourceHandle: source }),
        ariaLabel: `${nodes[source].name} to ${name}`,
        selected: edge?.source === source && edge.target === target,
      })),
    );
  }, [nodes, selection, edge]);
  return useStableElements(elements);
}
