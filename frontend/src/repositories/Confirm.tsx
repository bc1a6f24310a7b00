import { Alert, type Intent } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { closeDialog } from "../ui/dialogs";
import { Refusal } from "../ui/Refusal";

interface Props {
  text: string;
  intent: Intent;
  act: () => Promise<unknown>;
  children: ReactNode;
}

/** Asks first, and stays open with the reason if the act is refused. */
export function Confirm({ text, intent, act, children }: Props) {
  const acting = useMutation({ mutationFn: act, onSuccess: closeDialog, meta: { showsItsOwnError: true } });
  return (
    <Alert
      isOpen
      canEscapeKeyCancel
      className="repository-confirm"
      intent={intent}
      confirmButtonText={text}
      cancelButtonText="Cancel"
      loading={acting.isPending}
      onConfirm={() => acting.mutate()}
      onCancel={closeDialog}
    >
      <p>{children}</p>
      <Refusal error={acting.error} />
    </Alert>
  );
}
