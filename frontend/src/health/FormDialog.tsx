import { Button, Dialog, DialogBody, DialogFooter } from "@blueprintjs/core";
import type { ReactNode } from "react";

import { closeDialog } from "../shell/dialogs";
import { Refusal } from "../ui/Refusal";
import { useChange } from "./api";

interface Props {
  title: string;
  confirmText: string;
  disabled?: boolean;
  danger?: boolean;
  onSubmit: () => Promise<unknown>;
  onClose?: () => void;
  children: ReactNode;
}

/** Stays open with the reason if the server refuses. */
export function FormDialog({ title, confirmText, disabled, danger, onSubmit, onClose = closeDialog, children }: Props) {
  const saving = useChange(onSubmit, { showsItsOwnError: true });
  return (
    <Dialog isOpen title={title} onClose={onClose} canOutsideClickClose={false} style={{ width: 540 }}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          // React passes the event on through portals, to a form that this dialog was opened from.
          event.stopPropagation();
          if (!saving.isPending) saving.mutate(undefined, { onSuccess: onClose });
        }}
      >
        <DialogBody className="health-stack">
          {children}
          <Refusal error={saving.error} />
        </DialogBody>
        <DialogFooter
          actions={
            <>
              <Button text="Cancel" onClick={onClose} />
              <Button
                type="submit"
                intent={danger ? "danger" : "primary"}
                text={confirmText}
                disabled={disabled}
                loading={saving.isPending}
              />
            </>
          }
        />
      </form>
    </Dialog>
  );
}
