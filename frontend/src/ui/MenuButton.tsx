import { Menu, PopoverNext } from "@blueprintjs/core";
import type { ReactNode } from "react";

import { GuardedButton, type GuardedProps } from "./GuardedButton";

export function MenuButton({ children, ...button }: GuardedProps & { children: ReactNode }) {
  return (
    <PopoverNext
      content={<Menu size="small">{children}</Menu>}
      placement="bottom-start"
      animation="minimal"
      arrow={false}
      disabled={!!button.whyNot}
      // What a command focuses must keep the focus.
      shouldReturnFocusOnClose={false}
    >
      <GuardedButton {...button} />
    </PopoverNext>
  );
}
