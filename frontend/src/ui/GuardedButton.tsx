import { Button, type ButtonProps, Classes, MenuItem, type MenuItemProps } from "@blueprintjs/core";
import type { MouseEvent } from "react";

import { showToast } from "./toast";

/** Why something can't be done now, as a sentence. Anything else means that it can. */
export type WhyNot = string | false | null | undefined;
export type GuardedProps = Omit<ButtonProps, "disabled"> & { whyNot?: WhyNot };

export const NEEDS_EDITOR = "This needs the editor role.";

/** A menu's item that can be off only with a reason, which it gives on hover. */
export const GuardedItem = ({ whyNot, ...props }: Omit<MenuItemProps, "disabled"> & { whyNot?: WhyNot }) => (
  <MenuItem {...props} disabled={!!whyNot} htmlTitle={whyNot || undefined} />
);

/** A button that can be off only with a reason. It gives that on hover, and when it is pressed or its form is sent. */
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
