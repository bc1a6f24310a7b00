import { Button, DialogBody, DialogFooter, FormGroup, InputGroup } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useId, useState } from "react";

import { closeDialog } from "../../ui/dialogs";
import { GuardedButton } from "../../ui/GuardedButton";
import { InstantDialog } from "../../ui/InstantDialog";
import { errorMessage } from "../../ui/toast";

interface Props {
  title: string;
  confirmText: string;
  initial?: string;
  onSubmit: (name: string) => Promise<unknown>;
  children?: ReactNode;
}

/** Asks for a name, and stays open with the reason if it is refused. */
export function NameDialog({ title, confirmText, initial = "", onSubmit, children }: Props) {
  const id = useId();
  const [name, setName] = useState(initial);
  const saving = useMutation({ mutationFn: onSubmit, onSuccess: closeDialog, meta: { showsItsOwnError: true } });
  const intent = saving.isError ? "danger" : "none";
  return (
    <InstantDialog title={title} onClose={closeDialog} style={{ width: 440 }}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!saving.isPending) saving.mutate(name.trim());
        }}
      >
        <DialogBody>
          <FormGroup label="Name" labelFor={id} intent={intent} helperText={saving.error && errorMessage(saving.error)}>
            <InputGroup
              id={id}
              autoFocus
              autoComplete="off"
              intent={intent}
              value={name}
              onValueChange={setName}
              onFocus={(event) => event.target.select()}
            />
          </FormGroup>
          {children}
        </DialogBody>
        <DialogFooter
          actions={
            <>
              <Button text="Cancel" onClick={closeDialog} />
              <GuardedButton
                type="submit"
                intent="primary"
                text={confirmText}
                whyNot={!name.trim() && "Enter a name."}
                loading={saving.isPending}
              />
            </>
          }
        />
      </form>
    </InstantDialog>
  );
}
