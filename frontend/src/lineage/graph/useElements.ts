import { type Edge, type NodeHandle, Position } from "@xyflow/react";
import { useMemo, useState } from "react";

import { useLineage } from "../state/explorer";
import { HEIGHT, WIDTH } from "./arrange";
import { swatchesOf } from "./colorings";
import type { CardData, FlowNode } from "./NodeCard";

const HANDLE = { y: HEIGHT / 2, width: 0, height: 0 };
const HANDLES: NodeHandle[] = [
  { ...HANDLE, type: "target", position: Position.Left, x: 0 },
  { ...HANDLE, type: "source", position: Position.Right, x: WIDTH },
];
const SIZE = { width: WIDTH, height: HEIGHT };
const SHAPE = { type: "card", ...SIZE, measured: SIZE, handles: HANDLES };

/** Gives back the object it last had under an id while the fields are the same, so that only changes are redrawn. */
function keeper<T extends object>() {
  const known = new Map<string, T>();
  return (id: string, next: T): T => {
    const old = known.get(id);
    if (old && (Object.keys(next) as (keyof T)[]).every((field) => old[field] === next[field])) return old;
    known.set(id, next);
    return next;
  };
}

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
  const [keepData] = useState(keeper<CardData>);
  const [keep] = useState(keeper<FlowNode>);
  return useMemo(() => {
    const chosen = new Set(selection);
    return nodes.map((node) => {
      const { id } = node;
      const { color, label, text = label } = swatches.get(id)!;
      const data = keepData(id, { node, color, text, note: highlight?.[id], readOnly });
      return keep(id, { ...SHAPE, id, position: positions[id], selected: chosen.has(id), data });
    });
  }, [keep, keepData, nodes, positions, selection, highlight, readOnly, swatches]);
}

export function useFlowEdges(): Edge[] {
  const nodes = useLineage((state) => state.graph.nodes);
  const selection = useLineage((state) => state.selection);
  const highlight = useLineage((state) => state.highlight);
  const [keep] = useState(keeper<Edge>);
  return useMemo(() => {
    const chosen = new Set(selection);
    const stands = (source: string, target: string) =>
      highlight ? source in highlight && target in highlight : chosen.has(source) || chosen.has(target);
    return nodes.flatMap(({ id: target, parents }) =>
      parents.map((source) => {
        const id = `${source} ${target}`;
        return keep(id, {
          id,
          source,
          target,
          type: "link",
          selectable: false,
          className: stands(source, target) ? "near" : "",
        });
      }),
    );
  }, [keep, nodes, selection, highlight]);
}
