import { useReactFlow } from "@xyflow/react";
import { type RefObject, useEffect, useRef } from "react";

import { fitted, panned } from "../../canvas/framing";
import { useExplorer, useLineage } from "../state/explorer";
import { frameOf } from "./arrange";

/** Moves the view as the screen asks, and keeps its middle and the selected node in sight when a panel takes room. */
export function useCamera(frame: RefObject<HTMLElement | null>) {
  const explorer = useExplorer();
  const flow = useReactFlow();
  const framed = useLineage((state) => state.framed);
  const knownSize = useRef<DOMRect>(null);
  const ready = flow.viewportInitialized;

  useEffect(() => {
    const points = framed?.ids.flatMap((id) => explorer.state.positions[id] ?? []);
    if (!ready || !points?.length) return;
    knownSize.current = frame.current!.getBoundingClientRect();
    void flow.setViewport(fitted(frameOf(points), knownSize.current));
  }, [explorer, flow, frame, framed, ready]);

  useEffect(() => {
    const observer = new ResizeObserver(([{ target }]) => {
      const [old, size] = [knownSize.current, target.getBoundingClientRect()];
      if (!old || (old.width === size.width && old.height === size.height)) return;
      knownSize.current = size;
      const { x, y, zoom } = flow.getViewport();
      const centred = { x: x + (size.width - old.width) / 2, y: y + (size.height - old.height) / 2, zoom };
      const { selection, positions } = explorer.state;
      const focused = selection.length === 1 && positions[selection[0]];
      void flow.setViewport(focused ? panned(frameOf([focused]), size, centred) : centred);
    });
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, [explorer, flow, frame]);
}
