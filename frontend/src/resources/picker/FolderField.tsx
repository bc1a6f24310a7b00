import { Button } from "@blueprintjs/core";
import { useState } from "react";

import { useResource } from "../useResource";
import { ResourcePicker } from "./ResourcePicker";

interface Props {
  folderId: string;
  onChange: (folderId: string) => void;
}

/** Shows where a new file will go. */
export function FolderField({ folderId, onChange }: Props) {
  const [picking, setPicking] = useState(false);
  const folder = useResource(folderId).data;
  return (
    <div className="row">
      <span className="muted">In</span>
      <span className="grow ellipsis">{folder?.path}</span>
      <Button size="small" text="Change…" onClick={() => setPicking(true)} />
      {picking && (
        <ResourcePicker
          title="Choose a folder"
          kinds={["folder"]}
          confirmText="Choose"
          onPick={([picked]) => {
            onChange(picked.id);
            setPicking(false);
          }}
          onClose={() => setPicking(false)}
        />
      )}
    </div>
  );
}
