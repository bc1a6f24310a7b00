import { Alert } from "@blueprintjs/core";
import { useState } from "react";

/** For a dialog's Escape key and its cross, which must not drop a filled form. Render `question` beside the dialog. */
export function useCarefulClose(isChanged: boolean, close: () => void) {
  const [isAsking, setAsking] = useState(false);
  const question = (
    <Alert
      isOpen={isAsking}
      intent="danger"
      confirmButtonText="Discard"
      cancelButtonText="Keep editing"
      canEscapeKeyCancel
      onConfirm={close}
      onCancel={() => setAsking(false)}
    >
      What you entered is not saved. Discard it?
    </Alert>
  );
  return { onClose: () => (isChanged ? setAsking(true) : close()), question };
}
