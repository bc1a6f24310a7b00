import { Button, Callout, Dialog, DialogBody, DialogFooter, FormGroup } from "@blueprintjs/core";
import type { UseMutationResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useNavigate } from "react-router";

import type { Schemas } from "../api/client";
import { type RepositoryChoice, RepositoryPicker } from "../repositories/RepositoryPicker";
import { useFolder } from "../resources/useFolder";
import { closeDialog } from "../ui/dialogs";
import { GuardedButton, type WhyNot } from "../ui/GuardedButton";
import { Refusal } from "../ui/Refusal";
import { countOf } from "../ui/time";
import "./exchange.css";

export interface ExportProps {
  workbook: string;
  branch: string;
}

interface Props {
  title: string;
  exporting: UseMutationResult<Schemas["Exported"], Error, void>;
  submit: { text: string; intent: "primary" | "danger"; whyNot: WhyNot };
  /** This link says where to go once the export is done. */
  next: { text: string; url: (branch: string) => string };
  children: ReactNode;
}

/** This form commits to a repository, and then says where the commit went. */
export function CodeExportDialog({ title, exporting, submit, next, children }: Props) {
  const navigate = useNavigate();
  const exported = exporting.data;
  function go(branch: string) {
    closeDialog();
    void navigate(next.url(branch));
  }
  return (
    <Dialog isOpen title={title} onClose={closeDialog} className="exchange-dialog">
      <DialogBody>
        {exported ? (
          <Callout compact intent="success" role="status">
            Committed {countOf(exported.files.length, "file")} to the branch <code>{exported.branch}</code>.
            {Object.keys(exported.notes).length > 0 && (
              <ul className="exchange-notes export-list" aria-label="Notes">
                {Object.entries(exported.notes).map(([name, note]) => (
                  <li key={name}>
                    <code>{name}</code> {note}
                  </li>
                ))}
              </ul>
            )}
          </Callout>
        ) : (
          children
        )}
      </DialogBody>
      {/* The refusal lies outside the body, which may be scrolled. */}
      <div className="export-refusal">
        <Refusal error={exporting.error} />
      </div>
      <DialogFooter
        actions={
          <>
            <Button text={exported ? "Close" : "Cancel"} onClick={closeDialog} />
            {exported ? (
              <Button key="next" autoFocus intent="primary" text={next.text} onClick={() => go(exported.branch)} />
            ) : (
              <GuardedButton {...submit} loading={exporting.isPending} onClick={() => exporting.mutate()} />
            )}
          </>
        }
      />
    </Dialog>
  );
}

export const FromAllRows = ({ children }: { children?: ReactNode }) => (
  <p className="muted">
    Every run computes from all rows and replaces its outputs. A merge still refuses null or repeated keys.{children}
  </p>
);

interface FieldProps {
  workbook: string;
  value: RepositoryChoice | null;
  onChange: (choice: RepositoryChoice) => void;
}

/** A new repository goes beside the workbook. */
export function RepositoryField({ workbook, ...choice }: FieldProps) {
  const [folderId] = useFolder(workbook);
  return (
    <FormGroup label="Repository">
      <RepositoryPicker {...choice} folderId={folderId} />
    </FormGroup>
  );
}
