import { PopoverNext, type PopoverNextProps } from "@blueprintjs/core";
import { useRef } from "react";

/** Hands the focus back only if nothing else has taken it. Blueprint's own takes it from a dialog that an item opened. */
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
