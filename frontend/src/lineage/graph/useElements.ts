import type { Edge } from "@xyflow/react";
import { useMemo } from "react";

import { cardShape, linkBetween, useStableElements } from "../../canvas/elements";
import { useLineage } from "../state/explorer";
import { HEIGHT } from "./arrange";
import { swatchesOf } from "./colorings";
import type { FlowNode } from "./NodeCard";

const SHAPE = cardShape(HEIGHT, 0);

export function useSwatches() {
  const nodes = useLineage((state) => state.graph.nodes);
  const coloring = useLineage((state) => state.view.coloring);
  return useMemo(() => swatchesOf(coloring, nodes), [coloring, nodes]);
}

export function useFlowNodes(): FlowNode[] {
  const nodes = useLineage((state) => state.graph.nodes);
  const positions = useLineage((state) => state.positions);
  const selection = useLineage((state) => state.selection);
  const highlight = useLineage((state) => state.highlight);
  const readOnly = useLineage((state) => state.readOnly);
  const swatches = useSwatches();
  const elements = useMemo(() => {
    const chosen = new Set(selection);
    return nodes.map((node) => {
      const { id } = node;
      const { color, label, text = label } = swatches.get(id)!;
      const data = { node, color, text, note: highlight?.[id], readOnly };
      return { ...SHAPE, id, position: positions[id], selected: chosen.has(id), data };
    });
  }, [nodes, positions, selection, highlight, readOnly, swatches]);
  return useStableElements(elements);
}

export function useFlowEdges(): Edge[] {
  const nodes = useLineage((state) => state.graph.nodes);
  const selection = useLineage((state) => state.selection);
  const highlight = useLineage((state) => state.highlight);
  const elements = useMemo(() => {
    const chosen = new Set(selection);
    const standsOut = (source: string, target: string) =>
      highlight ? source in highlight && target in highlight : chosen.has(source) || chosen.has(target);
    return nodes.flatMap(({ id: target, parents }) =>
      parents.map((source) => ({ ...linkBetween(source, target, standsOut(source, target)), selectable: false })),
    );
  }, [nodes, selection, highlight]);
  return useStableElements(elements);
}
