import { FormGroup, InputGroup, type InputGroupProps } from "@blueprintjs/core";
import { type ReactNode, useId } from "react";

import { FolderField } from "../resources/picker/FolderField";
import "./connections.css";

interface Props extends InputGroupProps {
  label: string;
  hint?: ReactNode;
  isWide?: boolean;
}

export function TextField({ label, hint, isWide, ...input }: Props) {
  const id = useId();
  return (
    <FormGroup label={label} labelFor={id} helperText={hint} intent={input.intent} className={isWide ? "is-wide" : ""}>
      <InputGroup id={id} autoComplete="off" autoCapitalize="off" spellCheck={false} {...input} />
    </FormGroup>
  );
}

interface PlaceProps {
  name: string;
  folderId: string | null;
  onName: (name: string) => void;
  onFolder: (folderId: string) => void;
}

/** Asks what a new file is called, and where it goes. */
export const NameAndFolder = ({ name, folderId, onName, onFolder }: PlaceProps) => (
  <div className="connection-place">
    <TextField label="Name" value={name} onValueChange={onName} />
    {folderId && <FolderField folderId={folderId} onChange={onFolder} />}
  </div>
);
