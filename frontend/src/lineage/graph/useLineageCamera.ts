import type { Dimensions } from "@xyflow/react";
import { useEffect, useRef } from "react";

import { useCamera } from "../../canvas/camera";
import { fitted, panned } from "../../canvas/framing";
import { useExplorer, useLineage } from "../state/explorer";
import { frameOf } from "./arrange";

/** Moves the view as the screen asks, and keeps its middle and the selected node in sight when a panel takes room. */
export function useLineageCamera() {
  const explorer = useExplorer();
  const camera = useCamera();
  const framed = useLineage((state) => state.framed);
  const knownSize = useRef<Dimensions>(null);

  useEffect(() => {
    const points = framed?.ids.flatMap((id) => explorer.state.positions[id] ?? []);
    if (!camera.isReady || !points?.length) return;
    camera.move((size) => {
      knownSize.current = size;
      return fitted(frameOf(points), size);
    });
  }, [explorer, camera, framed]);

  useEffect(() => {
    const observer = new ResizeObserver(() =>
      camera.move((size, { x, y, zoom }) => {
        const old = knownSize.current;
        if (!old || (old.width === size.width && old.height === size.height)) return;
        knownSize.current = size;
        const centred = { x: x + (size.width - old.width) / 2, y: y + (size.height - old.height) / 2, zoom };
        const { selection, positions } = explorer.state;
        const focused = selection.length === 1 && positions[selection[0]];
        return focused ? panned(frameOf([focused]), size, centred) : centred;
      }),
    );
    observer.observe(camera.frame.current!);
    return () => observer.disconnect();
  }, [explorer, camera]);
  return camera;
}
