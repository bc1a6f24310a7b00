import { Button, Checkbox, Menu, MenuItem } from "@blueprintjs/core";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api, data } from "../../api/client";
import { refreshFiles } from "../../resources/changes/changes";
import { uploadTo } from "../../resources/changes/dragging";
import { NameDialog } from "../../resources/changes/NameDialog";
import { KINDS, urlOf } from "../../resources/kinds";
import { FolderField } from "../../resources/picker/FolderField";
import { openDialog } from "../../ui/dialogs";
import { Popover } from "../../ui/Popover";

export const NewProjectButton = () => (
  <Button icon={KINDS.project.icon} text="New project" onClick={() => openDialog(<NewProjectDialog />)} />
);

export const NewWorkbookButton = ({ folderId }: { folderId: string }) => (
  <Button
    intent="primary"
    icon="plus"
    text="New workbook"
    onClick={() => openDialog(<NewWorkbookDialog startIn={folderId} />)}
  />
);

export const ImportWorkbookButton = ({ folderId }: { folderId: string }) => (
  <Button icon="import" text="Import a workbook" onClick={() => openImport(folderId)} />
);

async function openImport(folderId: string) {
  const { ImportDialog } = await import("../../exchange/ImportDialog");
  openDialog(<ImportDialog folderId={folderId} />);
}

export async function openNewConnection(folderId: string) {
  const { NewConnectionDialog } = await import("../../connections/ConnectionDialog");
  openDialog(<NewConnectionDialog folderId={folderId} />);
}

export function NewMenu({ folderId }: { folderId: string }) {
  const navigate = useNavigate();
  async function createRepository(name: string) {
    await navigate(urlOf(await data(api.POST("/api/repositories", { body: { name, folder_id: folderId } }))));
  }
  async function createFolder(name: string) {
    await api.POST("/api/folders", { body: { name, folder_id: folderId } });
    await refreshFiles();
  }
  const menu = (
    <Menu>
      <MenuItem
        icon={KINDS.workbook.icon}
        text="Workbook"
        onClick={() => openDialog(<NewWorkbookDialog startIn={folderId} />)}
      />
      <MenuItem
        icon={KINDS.connection.icon}
        text={KINDS.connection.label}
        onClick={() => openNewConnection(folderId)}
      />
      <MenuItem
        icon={KINDS.repository.icon}
        text={KINDS.repository.label}
        onClick={() =>
          openDialog(<NameDialog title="New code repository" confirmText="Create" onSubmit={createRepository} />)
        }
      />
      <MenuItem
        icon={KINDS.folder.icon}
        text="Folder"
        onClick={() => openDialog(<NameDialog title="New folder" confirmText="Create" onSubmit={createFolder} />)}
      />
      <MenuItem icon="upload" text="Upload files…" onClick={() => uploadTo(folderId)} />
      <MenuItem icon="import" text="Import a workbook…" onClick={() => openImport(folderId)} />
    </Menu>
  );
  return (
    <Popover content={menu} placement="bottom-end" animation="minimal" arrow={false}>
      <Button intent="primary" icon="plus" endIcon="caret-down" text="New" />
    </Popover>
  );
}

function NewProjectDialog() {
  const navigate = useNavigate();
  const [usualFolders, setUsualFolders] = useState(true);
  async function create(name: string) {
    await navigate(urlOf(await data(api.POST("/api/projects", { body: { name, usual_folders: usualFolders } }))));
  }
  return (
    <NameDialog title="New project" confirmText="Create" onSubmit={create}>
      <Checkbox
        label="Start with /data, /workbooks and /templates"
        checked={usualFolders}
        onChange={(event) => setUsualFolders(event.target.checked)}
      />
    </NameDialog>
  );
}

function NewWorkbookDialog({ startIn }: { startIn: string }) {
  const navigate = useNavigate();
  const [folderId, setFolderId] = useState(startIn);
  async function create(name: string) {
    const { id } = await data(api.POST("/api/workbooks", { body: { name, folder_id: folderId } }));
    await navigate(urlOf({ id, kind: "workbook" }));
  }
  return (
    <NameDialog title="New workbook" confirmText="Create" onSubmit={create}>
      <FolderField folderId={folderId} onChange={setFolderId} />
    </NameDialog>
  );
}
