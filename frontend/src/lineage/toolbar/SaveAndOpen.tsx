import { Button } from "@blueprintjs/core";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api, data } from "../../api/client";
import { useMe } from "../../api/me";
import { NameDialog } from "../../resources/changes/NameDialog";
import { urlOf } from "../../resources/kinds";
import { FolderField } from "../../resources/picker/FolderField";
import { ResourcePicker } from "../../resources/picker/ResourcePicker";
import { closeDialog, openDialog } from "../../ui/dialogs";
import { GuardedButton } from "../../ui/GuardedButton";
import { useExplorer, useLineage } from "../state/explorer";
import type { View } from "../state/view";

/** A navigation with this state loses nothing, since the view went with it. */
export const KEPT = { kept: true };

export function SaveAsButton({ text }: { text: string }) {
  const explorer = useExplorer();
  const isEmpty = useLineage((state) => !state.graph.nodes.length);
  const save = () => openDialog(<SaveDialog snapshot={explorer.pinned()} />);
  return (
    <GuardedButton
      variant="minimal"
      icon="floppy-disk"
      text={text}
      whyNot={isEmpty && "The graph is empty."}
      onClick={save}
    />
  );
}

function SaveDialog({ snapshot }: { snapshot: View }) {
  const navigate = useNavigate();
  const [folderId, setFolderId] = useState(useMe().home_id);
  async function create(name: string) {
    const { id } = await data(api.POST("/api/graphs", { body: { name, folder_id: folderId, snapshot } }));
    await navigate(urlOf({ id, kind: "graph" }), { state: KEPT });
  }
  return (
    <NameDialog title="Save graph" confirmText="Save" onSubmit={create}>
      <FolderField folderId={folderId} onChange={setFolderId} />
    </NameDialog>
  );
}

export function OpenButton() {
  const navigate = useNavigate();
  const picker = (
    <ResourcePicker
      title="Open graph"
      kinds={["graph"]}
      confirmText="Open"
      onPick={([graph]) => navigate(urlOf(graph))}
      onClose={closeDialog}
    />
  );
  return <Button variant="minimal" icon="folder-open" text="Open graph" onClick={() => openDialog(picker)} />;
}
