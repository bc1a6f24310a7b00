import { type Dimensions, useReactFlow, type Viewport } from "@xyflow/react";
import { useMemo, useRef } from "react";

export const GLIDE_MS = matchMedia("(prefers-reduced-motion)").matches ? 0 : 160;

export type Camera = ReturnType<typeof useCamera>;

/** The camera moves the view of the Canvas that it is given to. Each screen decides when, and framing.ts where to. */
export function useCamera() {
  const flow = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  return useMemo(
    () => ({
      frame,
      isReady: flow.viewportInitialized,
      /** The view stays where it is if `to` gives none. */
      move(to: (size: Dimensions, view: Viewport) => Viewport | undefined, duration = 0) {
        const view = frame.current && to(frame.current.getBoundingClientRect(), flow.getViewport());
        if (view) void flow.setViewport(view, { duration, interpolate: "linear" });
      },
      zoomBy: (factor: number) => void flow.zoomTo(flow.getZoom() * factor, { duration: GLIDE_MS }),
    }),
    [flow],
  );
}
