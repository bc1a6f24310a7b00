import { Button, Checkbox, Menu, MenuDivider, MenuItem } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api } from "../../api/client";
import { urlOf } from "../../resources/kinds";
import { ResourcePicker } from "../../resources/picker/ResourcePicker";
import type { Resource } from "../../resources/useResource";
import { GuardedItem, NEEDS_EDITOR } from "../../ui/GuardedButton";
import { Popover } from "../../ui/Popover";
import { countOf } from "../../ui/time";
import { showToast } from "../../ui/toast";
import { useSession, useWorkbook } from "../../workbook-state/context";
import "./menus.css";

export function OutputMenu() {
  const info = useWorkbook((state) => state.info);
  const navigate = useNavigate();
  const [changing, setChanging] = useState(false);
  const change = useFolderChange(() => setChanging(false));
  if (!info) return null;
  const folder = info.output_folder;
  const menu = (
    <Menu className="side-menu">
      <MenuDivider title="Saved datasets go to" />
      <MenuItem
        icon="folder-close"
        multiline
        text={info.output_path ?? "A folder that you can't view"}
        disabled={!folder}
        onClick={() => navigate(urlOf({ id: folder!, kind: "folder" }))}
      />
      <li className="side-menu-note">
        A saved dataset follows its own permissions, not the workbook's: whoever can view its folder can read it.
      </li>
      <MenuDivider />
      {folder && info.outputs_elsewhere > 0 && (
        <GuardedItem
          icon="warning-sign"
          multiline
          text={`Bring ${countOf(info.outputs_elsewhere, "dataset")} here from other folders`}
          whyNot={info.role === "viewer" && NEEDS_EDITOR}
          onClick={() => change.mutate({ folder: { id: folder, name: info.output_path! }, moveExisting: true })}
        />
      )}
      <GuardedItem
        icon="folder-shared-open"
        text="Change folder…"
        whyNot={info.role === "viewer" && NEEDS_EDITOR}
        onClick={() => setChanging(true)}
      />
    </Menu>
  );
  return (
    <>
      <Popover content={menu} placement="bottom-start" animation="minimal" arrow={false}>
        <Button variant="minimal" text="Output" endIcon="caret-down" />
      </Popover>
      {changing && <FolderDialog startIn={folder} onClose={() => setChanging(false)} />}
    </>
  );
}

function useFolderChange(onDone: () => void) {
  const session = useSession();
  return useMutation({
    mutationFn: ({ folder, moveExisting }: { folder: Pick<Resource, "id" | "name">; moveExisting: boolean }) =>
      api.PUT("/api/workbooks/{id}/output-folder", {
        params: { path: session.params.path },
        body: { folder_id: folder.id, move_existing: moveExisting },
      }),
    onSuccess(_answer, { folder, moveExisting }) {
      showToast({ message: `${moveExisting ? "Saved" : "New"} datasets now go to ${folder.name}.`, icon: "tick" });
      onDone();
    },
  });
}

function FolderDialog({ startIn, onClose }: { startIn: string | null; onClose: () => void }) {
  const [moveExisting, setMoveExisting] = useState(true);
  const change = useFolderChange(onClose);
  return (
    <ResourcePicker
      title="Change the output folder"
      kinds={["folder"]}
      startIn={startIn}
      confirmText="Use this folder"
      onPick={([folder]) => change.mutate({ folder, moveExisting })}
      onClose={onClose}
      footer={() => (
        <div className="output-choice">
          <Checkbox
            label="Move existing datasets there too"
            checked={moveExisting}
            onChange={(event) => setMoveExisting(event.target.checked)}
          />
          <span className="muted">Whoever can view the folder can read the datasets in it.</span>
        </div>
      )}
    />
  );
}
