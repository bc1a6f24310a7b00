import { PopoverNext, type PopoverNextProps } from "@blueprintjs/core";
import { useRef } from "react";

/** This popover returns the focus only if nothing else took it. Blueprint's takes it from a dialog an item opened. */
export function Popover(props: Omit<PopoverNextProps, "onOpening" | "onClosed" | "shouldReturnFocusOnClose">) {
  const opener = useRef<Element>(null);
  return (
    <PopoverNext
      {...props}
      shouldReturnFocusOnClose={false}
      onOpening={() => (opener.current = document.activeElement)}
      onClosed={(popover) => {
        const focused = document.activeElement;
        const isFree = focused === document.body || popover.closest(".bp6-overlay")?.contains(focused);
        if (isFree && opener.current instanceof HTMLElement) opener.current.focus();
      }}
    />
  );
}
