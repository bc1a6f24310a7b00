import { Dialog, type DialogProps } from "@blueprintjs/core";
import { useState } from "react";
import { createPortal } from "react-dom";

import "./instant-dialog.css";

/** A dialog that a key opens, and that takes the very next key. Blueprint's own mounts two renders later. */
export function InstantDialog(props: Omit<DialogProps, "isOpen">) {
  // A dialog below would take the focus back, until it learns of this one.
  const [isOverAnother] = useState(() => document.querySelector(".bp6-dialog") !== null);
  return createPortal(
    <div className="instant-dialog">
      <Dialog isOpen lazy={isOverAnother} usePortal={false} {...props} />
    </div>,
    document.body,
  );
}
