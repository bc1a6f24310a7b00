import { Alert } from "@blueprintjs/core";
import { type ReactNode, useEffect } from "react";
import { useBeforeUnload, useBlocker } from "react-router";

interface Props {
  isChanged: boolean;
  isSaving?: boolean;
  children: ReactNode;
}

/** Asks before the address changes and unsaved work is lost. A save that is under way is waited for. */
export function LeavingGuard({ isChanged, isSaving, children }: Props) {
  const blocker = useBlocker(
    ({ currentLocation: from, nextLocation: to }) =>
      isChanged && !to.state?.kept && from.pathname + from.search !== to.pathname + to.search,
  );
  useBeforeUnload((event) => isChanged && event.preventDefault());
  useEffect(() => {
    if (!isChanged) blocker.proceed?.();
  }, [isChanged, blocker]);
  return (
    <Alert
      isOpen={blocker.state === "blocked" && isChanged && !isSaving}
      intent="danger"
      confirmButtonText="Leave"
      cancelButtonText="Stay"
      canEscapeKeyCancel
      onConfirm={() => blocker.proceed?.()}
      onCancel={() => blocker.reset?.()}
    >
      {children}
    </Alert>
  );
}
