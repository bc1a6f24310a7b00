import type { Dimensions, Rect, Viewport } from "@xyflow/react";

export const MIN_ZOOM = 0.05;
/** Below this zoom, a node shows only its name and state. */
export const DETAIL_ZOOM = 0.45;
const READING_ZOOM = 0.85;
const MARGIN = 36;
export const MINIMAP_SIZE = { width: 140, height: 84 };
/** With the margin, these distances clear the minimap and its own margin. */
export const MINIMAP_ROOM = MINIMAP_SIZE.width - 10;
const MINIMAP_HEADROOM = MINIMAP_SIZE.height - 10;

const NAME_PX = 13;
const LEGIBLE_PX = 11.5;

/** Returns a size at which names are legible at this zoom. It moves in steps, so zooming seldom restyles nodes. */
export const nameSize = (zoom: number, largest: number) =>
  zoom * NAME_PX >= LEGIBLE_PX ? NAME_PX : Math.min(largest, 2 * Math.ceil(LEGIBLE_PX / zoom / 2));

const zoomToFit = (bounds: Rect, { width, height }: Dimensions) =>
  Math.max(MIN_ZOOM, Math.min(1, (width - 2 * MARGIN) / bounds.width, (height - 2 * MARGIN) / bounds.height));

export function fitted(bounds: Rect, size: Dimensions, zoom = zoomToFit(bounds, size)): Viewport {
  const x = size.width / 2 - (bounds.x + bounds.width / 2) * zoom;
  return { x, y: size.height / 2 - (bounds.y + bounds.height / 2) * zoom, zoom };
}

/** Fits the bounds beside the minimap or above it, whichever shows them larger. */
export function fittedClear(bounds: Rect, { width, height }: Dimensions): Viewport {
  const beside = fitted(bounds, { width: width - MINIMAP_ROOM, height });
  const above = fitted(bounds, { width, height: height - MINIMAP_HEADROOM });
  return beside.zoom > above.zoom ? beside : above;
}

/** Returns the view, panned no further than it takes to show the bounds. */
export function panned(bounds: Rect, size: Dimensions, view: Viewport): Viewport {
  const slide = (offset: number, start: number, length: number, room: number) =>
    Math.max(MARGIN - start * view.zoom, Math.min(offset, room - MARGIN - (start + length) * view.zoom));
  const x = slide(view.x, bounds.x, bounds.width, size.width);
  return { x, y: slide(view.y, bounds.y, bounds.height, size.height), zoom: view.zoom };
}

/** Works like `panned`, but zooms if the bounds would not fit, or could not be read. */
export function revealing(bounds: Rect, size: Dimensions, view: Viewport): Viewport {
  const fitting = zoomToFit(bounds, size);
  const needsZoom = view.zoom < DETAIL_ZOOM || (fitting < 1 && view.zoom > fitting);
  return needsZoom ? fitted(bounds, size, Math.min(READING_ZOOM, fitting)) : panned(bounds, size, view);
}
