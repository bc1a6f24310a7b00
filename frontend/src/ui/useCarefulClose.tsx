import { Alert } from "@blueprintjs/core";
import { createContext, use, useEffect, useState } from "react";

/** A dialog or panel hears through this whether closing would lose what a form inside it holds. */
export const OnFormChanged = createContext<(isChanged: boolean) => void>(() => {});

export function useReportChanged(isChanged: boolean) {
  const report = use(OnFormChanged);
  useEffect(() => {
    report(isChanged);
    return () => report(false);
  }, [report, isChanged]);
}

/** Keeps a dialog's Escape key and its cross from dropping a filled form. Render `question` beside the dialog. */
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
