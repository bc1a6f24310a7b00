import { Dialog, type DialogProps } from "@blueprintjs/core";
import { useEffect, useInsertionEffect, useState } from "react";
import { createPortal } from "react-dom";

import "./instant-dialog.css";

/** A key opens this dialog, which takes the very next key. Blueprint's own dialog mounts two renders later. */
export function InstantDialog(props: Omit<DialogProps, "isOpen">) {
  // A menu or dialog below would take the focus back until it learns of this one, so it must not see the focus go.
  const [mounting] = useState(() => new AbortController());
  useInsertionEffect(() => {
    addEventListener("focus", (event) => event.stopPropagation(), { capture: true, signal: mounting.signal });
    return () => mounting.abort();
  }, [mounting]);
  useEffect(() => mounting.abort(), [mounting]);
  return createPortal(
    <div className="instant-dialog">
      <Dialog isOpen lazy={false} usePortal={false} {...props} />
    </div>,
    document.body,
  );
}
