import { Button, Dialog, DialogBody, DialogFooter } from "@blueprintjs/core";
import { type ReactNode, useState } from "react";

import { closeDialog } from "../ui/dialogs";
import { GuardedButton, type WhyNot } from "../ui/GuardedButton";
import { keepInView } from "../ui/keepInView";
import { Refusal } from "../ui/Refusal";
import { useCarefulClose } from "../ui/useCarefulClose";
import { useChange } from "./api";
import "./health.css";

interface Props {
  title: string;
  confirmText: string;
  whyNot?: WhyNot;
  danger?: boolean;
  onSubmit: () => Promise<unknown>;
  /** This second way to send the form stands beside the first. */
  other?: { text: string; onSubmit: () => Promise<unknown> };
  /** This stands at the footer's other end. */
  aside?: ReactNode;
  width?: number | string;
  className?: string;
  onClose?: () => void;
  children: ReactNode;
}

/** The dialog stays open with the reason if the server refuses. Once a field was changed, Escape asks first. */
export function FormDialog(props: Props) {
  const { title, confirmText, whyNot, danger, onSubmit, other, aside, className, children } = props;
  const { width = 540, onClose = closeDialog } = props;
  const saving = useChange((isOther: boolean) => (isOther ? other!.onSubmit() : onSubmit()), {
    showsItsOwnError: true,
  });
  const send = (isOther: boolean) => saving.isPending || saving.mutate(isOther, { onSuccess: onClose });
  const [isChanged, setChanged] = useState(false);
  const closing = useCarefulClose(isChanged, onClose);
  return (
    <>
      <Dialog
        isOpen
        title={title}
        onClose={closing.onClose}
        canOutsideClickClose={false}
        className={className}
        style={{ width }}
      >
        <form
          onChange={() => {
            setChanged(true);
            // The refusal was of what the form held before.
            if (saving.error) saving.reset();
          }}
          onKeyDown={(event) => {
            // Enter in a field, where it may only mean to pick a column, must not choose between two ways to send.
            const isInField = event.target instanceof HTMLInputElement && event.target.form === event.currentTarget;
            if (other && isInField && event.key === "Enter") event.preventDefault();
          }}
          onSubmit={(event) => {
            event.preventDefault();
            // React passes the event on through portals, to a form that this dialog was opened from.
            event.stopPropagation();
            send(false);
          }}
        >
          <DialogBody className="health-stack">
            {children}
            {saving.error && (
              <div ref={keepInView}>
                <Refusal error={saving.error} />
              </div>
            )}
          </DialogBody>
          <DialogFooter
            actions={
              <>
                <Button text="Cancel" onClick={onClose} />
                {other && (
                  <GuardedButton
                    text={other.text}
                    whyNot={whyNot}
                    loading={saving.isPending && saving.variables}
                    onClick={() => send(true)}
                  />
                )}
                <GuardedButton
                  type="submit"
                  intent={danger ? "danger" : "primary"}
                  text={confirmText}
                  whyNot={whyNot}
                  loading={saving.isPending && !saving.variables}
                />
              </>
            }
          >
            {aside}
          </DialogFooter>
        </form>
      </Dialog>
      {closing.question}
    </>
  );
}
