import { type KeyboardEvent, type PointerEvent, useRef } from "react";

import "./splitter.css";

const KEY_STEP = 24;

interface Props {
  label: string;
  /** The pane to size lies on this side of the splitter, and must be its sibling there. */
  pane: "left" | "right" | "top" | "bottom";
  /** The size is in pixels. Keep it with `useRemembered`. */
  size: number;
  onResize: (size: number) => void;
  min?: number;
  max?: number;
}

/** A splitter is a line between two panes of a flex box, moved by dragging or by the arrow keys. */
export function Splitter({ label, pane, size, onResize, min = 120, max = 2000 }: Props) {
  const grip = useRef<{ at: number; size: number }>(null);
  const sideways = pane === "left" || pane === "right";
  const sign = pane === "left" || pane === "top" ? 1 : -1;
  const place = (event: PointerEvent) => (sideways ? event.clientX : event.clientY);
  const resize = (to: number) => onResize(Math.round(Math.min(max, Math.max(min, to))));

  // A small window may show the pane smaller than `size`.
  function shownSize(splitter: Element) {
    const box = (sign > 0 ? splitter.previousElementSibling : splitter.nextElementSibling)!.getBoundingClientRect();
    return sideways ? box.width : box.height;
  }

  function onKeyDown(event: KeyboardEvent) {
    const index = (sideways ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"]).indexOf(event.key);
    if (index < 0) return;
    event.preventDefault();
    resize(shownSize(event.currentTarget) + sign * (index ? KEY_STEP : -KEY_STEP));
  }

  return (
    <div
      className="splitter"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={sideways ? "vertical" : "horizontal"}
      aria-valuenow={size}
      aria-valuemin={min}
      aria-valuemax={max}
      onKeyDown={onKeyDown}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
        grip.current = { at: place(event), size: shownSize(event.currentTarget) };
      }}
      onPointerMove={(event) => grip.current && resize(grip.current.size + sign * (place(event) - grip.current.at))}
      onLostPointerCapture={() => (grip.current = null)}
    />
  );
}
