import { replaceEqualDeep } from "@tanstack/react-query";
import { type NodeHandle, Position } from "@xyflow/react";
import { useMemo, useState } from "react";

import { PORT, portTop, WIDTH } from "./layout";

/** Returns the fields that a screen's nodes share. Given the sizes, xyflow draws edges without measuring cards. */
export function cardShape(height: number, handleSize: number, ports: string[] = []) {
  const size = { width: WIDTH, height };
  const handle = { y: (height - handleSize) / 2, width: handleSize, height: handleSize };
  const source = { ...handle, type: "source" as const, position: Position.Right, x: WIDTH - handleSize / 2 };
  const handles: NodeHandle[] = [
    { ...handle, type: "target", position: Position.Left, x: -handleSize / 2 },
    ...(ports.length ? ports.map((id, at) => ({ ...source, id, y: portTop(at) + (PORT - handleSize) / 2 })) : [source]),
  ];
  return { type: "card", ...size, measured: size, handles };
}

/** Makes an edge, which is drawn in the accent colour if it stands out. */
export const linkBetween = (source: string, target: string, standsOut: boolean) => ({
  id: `${source} ${target}`,
  source,
  target,
  type: "link",
  className: standsOut ? "near" : "",
});

/** Makes a function that gives back the last list, and each of its elements and their parts, while they are equal. */
export function reusingUnchanged<T extends { id: string }>() {
  let last: T[] = [];
  return (elements: T[]) => {
    const known = new Map(last.map((element) => [element.id, element]));
    const next = elements.map((element) => replaceEqualDeep(known.get(element.id), element));
    if (next.length !== last.length || next.some((element, index) => element !== last[index])) last = next;
    return last;
  };
}

/** xyflow redraws every node or edge that is a new object, so those that did not change must stay the same object. */
export function useStableElements<T extends { id: string }>(elements: T[]): T[] {
  const [reuse] = useState(reusingUnchanged<T>);
  return useMemo(() => reuse(elements), [reuse, elements]);
}
