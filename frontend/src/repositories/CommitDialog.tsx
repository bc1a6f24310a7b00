import { Button, DialogBody, DialogFooter, FormGroup, InputGroup, Radio, RadioGroup } from "@blueprintjs/core";
import { type ReactNode, useId, useState } from "react";

import { closeDialog } from "../ui/dialogs";
import { GuardedButton, type WhyNot } from "../ui/GuardedButton";
import { InstantDialog } from "../ui/InstantDialog";
import { Refusal } from "../ui/Refusal";
import type { RepositoryView } from "./api";
import { clashIn, type Committing, defaultMessage, type Edit, useCommitting } from "./committing";
import { baseName } from "./links";

interface Props {
  title: string;
  committing: Committing;
  edit: Edit;
  whyNot?: WhyNot;
  onClose: () => void;
  children?: ReactNode;
}

/** Asks for a commit's message and branch. It stays open with the reason for a refusal, unless that is a clash. */
export function CommitDialog({ title, committing, edit, whyNot, onClose, children }: Props) {
  const id = useId();
  const { at, isOnBranch, isNewBranch, branch, form, change, sending } = committing;
  const deletes = edit.path === null;
  return (
    <InstantDialog title={title} className="repository-confirm" onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!sending.isPending) sending.mutate(edit, { onError: (error) => clashIn(error) && onClose() });
        }}
      >
        <DialogBody>
          {children}
          <FormGroup label="Message" labelFor={id} helperText="A commit saves a version. This names it in Commits.">
            <InputGroup
              id={id}
              autoFocus={deletes || !children}
              autoComplete="off"
              placeholder={defaultMessage(edit)}
              value={form.message}
              onValueChange={(message) => change({ message })}
            />
          </FormGroup>
          <RadioGroup
            selectedValue={isNewBranch ? "new" : "same"}
            onChange={(event) => change({ wantsBranch: event.currentTarget.value === "new" })}
          >
            {isOnBranch && <Radio value="same" label={`Commit to ${at}`} />}
            <Radio value="new" label="Commit to a new branch, to review and merge later" />
          </RadioGroup>
          <div className="repository-stack">
            {isNewBranch && (
              <InputGroup
                aria-label="Branch name"
                placeholder="Branch name, such as new-prices"
                value={form.newBranch}
                onValueChange={(newBranch) => change({ newBranch })}
              />
            )}
            <Refusal error={!clashIn(sending.error) && sending.error} />
          </div>
        </DialogBody>
        <DialogFooter
          actions={
            <>
              <Button text="Cancel" onClick={onClose} />
              <GuardedButton
                type="submit"
                intent={deletes ? "danger" : "primary"}
                text={deletes ? "Delete" : "Commit"}
                whyNot={whyNot || (!branch && "Name the new branch.")}
                loading={sending.isPending}
              />
            </>
          }
        />
      </form>
    </InstantDialog>
  );
}

interface FileProps {
  opened: RepositoryView;
  base: string;
  path: string;
}

export function RenameDialog({ opened, base, path }: FileProps) {
  const id = useId();
  const [typed, setTyped] = useState(path);
  const wanted = typed.trim();
  return (
    <CommitDialog
      title="Rename or move"
      committing={useCommitting(opened, closeDialog)}
      edit={{ base, old_path: path, path: wanted }}
      whyNot={(!wanted || wanted === path) && "Enter a new path."}
      onClose={closeDialog}
    >
      <FormGroup label="Path" labelFor={id}>
        <InputGroup
          id={id}
          autoFocus
          autoComplete="off"
          value={typed}
          onValueChange={setTyped}
          onFocus={({ target }) => target.setSelectionRange(typed.length - baseName(typed).length, typed.length)}
        />
      </FormGroup>
    </CommitDialog>
  );
}

export function DeleteDialog({ opened, base, path }: FileProps) {
  return (
    <CommitDialog
      title="Delete a file"
      committing={useCommitting(opened, closeDialog)}
      edit={{ base, old_path: path, path: null }}
      onClose={closeDialog}
    >
      <p>
        Delete <strong>{path}</strong>? Earlier commits keep it.
      </p>
    </CommitDialog>
  );
}
