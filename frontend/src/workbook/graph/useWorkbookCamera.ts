import type { Dimensions, Rect, Viewport } from "@xyflow/react";
import { useEffect } from "react";

import { GLIDE_MS, useCamera } from "../../canvas/camera";
import { fittedClear, MINIMAP_ROOM, panned, revealing } from "../../canvas/framing";
import { boundsOf } from "../../canvas/layout";
import { cardsOf } from "../../nodes/outputs";
import { useSession } from "../../workbook-state/context";
import { useUi } from "../../workbook-state/ui";

// A node must not slide away between the two clicks.
const DOUBLE_CLICK_MS = 300;

type Framing = (bounds: Rect, size: Dimensions, view: Viewport) => Viewport;

/** Moves the view as the screen asks, and keeps the selected node clear of the panel that opens for it. */
export function useWorkbookCamera() {
  const session = useSession();
  const camera = useCamera();

  useEffect(() => {
    if (!camera.isReady) return;
    let pending = 0;
    let waiting: ReturnType<typeof setTimeout>;
    // If the whole graph fits as it is zoomed, none of it need be hidden.
    const withRest =
      (framing: Framing): Framing =>
      (bounds, size, view) => {
        const whole = boundsOf(cardsOf(session.state));
        return framing(
          bounds,
          { width: size.width - MINIMAP_ROOM, height: size.height },
          whole.height * view.zoom < size.height ? { ...view, y: panned(whole, size, view).y } : view,
        );
      };
    // The view moves a frame later, when the panels have taken their room.
    function show(ids: string[], framing: Framing, duration = GLIDE_MS) {
      clearTimeout(waiting);
      cancelAnimationFrame(pending);
      pending = requestAnimationFrame(() => {
        const nodes = cardsOf(session.state, ids);
        if (nodes.length) camera.move((size, view) => framing(boundsOf(nodes), size, view), duration);
      });
    }

    const { order, selection } = session.state;
    const opening: Framing = (bounds, size) => {
      const whole = fittedClear(bounds, size);
      return selection.length ? revealing(boundsOf(cardsOf(session.state, selection)), size, whole) : whole;
    };
    show(order, opening, 0);

    const stopFollowing = session.store.subscribe((state, old) => {
      const opensPanel = state.selection.length === 1 && old.selection.length !== 1;
      if (!opensPanel || useUi.getState().boxing) return;
      clearTimeout(waiting);
      waiting = setTimeout(() => show(session.state.selection, withRest(panned)), DOUBLE_CLICK_MS);
    });
    const stopObeying = useUi.subscribe(({ revealed, camera: wanted, side }, old) => {
      if (side && !old.side && session.state.selection.length === 1) show(session.state.selection, withRest(panned));
      // This runs after the selection that a reveal causes, and replaces that selection's own request.
      if (revealed && revealed !== old.revealed) queueMicrotask(() => show(revealed.ids, withRest(revealing)));
      if (!wanted || wanted === old.camera) return;
      if ("fit" in wanted) show(wanted.fit, fittedClear);
      else camera.zoomBy(wanted.zoom);
    });
    return () => {
      clearTimeout(waiting);
      cancelAnimationFrame(pending);
      stopFollowing();
      stopObeying();
    };
  }, [camera, session]);
  return camera;
}
