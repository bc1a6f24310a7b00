import { Button, Dialog, DialogBody, DialogFooter } from "@blueprintjs/core";
import { type ReactNode, useState } from "react";

import { closeDialog } from "../ui/dialogs";
import { GuardedButton, type WhyNot } from "../ui/GuardedButton";
import { Refusal } from "../ui/Refusal";
import { useCarefulClose } from "../ui/useCarefulClose";
import { useChange } from "./api";

interface Props {
  title: string;
  confirmText: string;
  whyNot?: WhyNot;
  danger?: boolean;
  onSubmit: () => Promise<unknown>;
  onClose?: () => void;
  children: ReactNode;
}

/** The dialog stays open with the reason if the server refuses. Once a field was changed, Escape asks first. */
export function FormDialog({ title, confirmText, whyNot, danger, onSubmit, onClose = closeDialog, children }: Props) {
  const saving = useChange(onSubmit, { showsItsOwnError: true });
  const [isChanged, setChanged] = useState(false);
  const closing = useCarefulClose(isChanged, onClose);
  return (
    <>
      <Dialog isOpen title={title} onClose={closing.onClose} canOutsideClickClose={false} style={{ width: 540 }}>
        <form
          onChange={() => setChanged(true)}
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
                <GuardedButton
                  type="submit"
                  intent={danger ? "danger" : "primary"}
                  text={confirmText}
                  whyNot={whyNot}
                  loading={saving.isPending}
                />
              </>
            }
          />
        </form>
      </Dialog>
      {closing.question}
    </>
  );
}
