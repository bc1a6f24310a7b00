import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";

import { clamp, MAX_SCROLL_HEIGHT, ROW_HEIGHT } from "./geometry";

/** Says what part of the content is in view. `top` is in the content's pixels, however tall it is. */
export function useViewport(scroller: RefObject<HTMLElement | null>, contentHeight: number) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [position, setPosition] = useState({ top: 0, left: 0 });
  // The scrollbar is too coarse to give back a position that was set, so both are remembered.
  const placed = useRef({ top: 0, scrollTop: 0 });
  const scrollHeight = Math.min(contentHeight, MAX_SCROLL_HEIGHT);
  const maxTop = Math.max(contentHeight - size.height, 0);
  const scale = contentHeight > scrollHeight ? maxTop / (scrollHeight - size.height) : 1;

  function scrollTo(wantedTop: number, left: number) {
    const element = scroller.current!;
    const top = clamp(wantedTop, 0, maxTop);
    element.scrollTo({ top: top / scale, left });
    placed.current = { top, scrollTop: element.scrollTop };
    setPosition({ top, left: element.scrollLeft });
  }

  function onScroll() {
    const { scrollTop, scrollLeft } = scroller.current!;
    if (scrollTop !== placed.current.scrollTop) {
      const atEnd = scrollTop >= scrollHeight - size.height - 1;
      placed.current = { top: atEnd ? maxTop : Math.round(scrollTop * scale), scrollTop };
    }
    setPosition({ top: placed.current.top, left: scrollLeft });
  }

  const onWheel = useEffectEvent((event: WheelEvent) => {
    if (scale === 1 || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : ROW_HEIGHT;
    scrollTo(placed.current.top + event.deltaY * unit, scroller.current!.scrollLeft + event.deltaX * unit);
  });

  useEffect(() => {
    const element = scroller.current!;
    const listener = (event: WheelEvent) => onWheel(event);
    element.addEventListener("wheel", listener, { passive: false });
    return () => element.removeEventListener("wheel", listener);
  }, [scroller]);

  useLayoutEffect(() => {
    const element = scroller.current!;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    // The observer's first report comes after a frame with no rows.
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, [scroller]);

  return { ...size, top: Math.min(position.top, maxTop), left: position.left, scrollHeight, scrollTo, onScroll };
}
