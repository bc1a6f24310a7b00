import { Button, type ButtonProps, Classes, MenuItem, type MenuItemProps } from "@blueprintjs/core";
import type { MouseEvent } from "react";

import { showToast } from "./toast";

/** A `WhyNot` is a sentence that says why something can't be done now. Any other value means that it can. */
export type WhyNot = string | false | null | undefined;
export type GuardedProps = Omit<ButtonProps, "disabled"> & { whyNot?: WhyNot };

export const NEEDS_EDITOR = "This needs the editor role.";

/** This menu item can be disabled only with a reason, which it gives on hover. */
export const GuardedItem = ({ whyNot, ...props }: Omit<MenuItemProps, "disabled"> & { whyNot?: WhyNot }) => (
  <MenuItem {...props} disabled={!!whyNot} htmlTitle={whyNot || undefined} />
);

/** This button can be disabled only with a reason. It gives that on hover, on a press, and when its form is sent. */
export function GuardedButton({ whyNot, ...props }: GuardedProps) {
  if (!whyNot) return <Button {...props} />;
  const explain = (event: MouseEvent) => {
    event.preventDefault();
    showToast({ message: whyNot, icon: "info-sign" });
  };
  // With `disabled`, neither a key nor a finger could reach the reason.
  return (
    <Button
      {...props}
      aria-disabled
      aria-label={props["aria-label"] ?? (props.text ? undefined : props.title)}
      className={`${props.className ?? ""} ${Classes.DISABLED}`}
      title={whyNot}
      onClick={explain}
    />
  );
}
