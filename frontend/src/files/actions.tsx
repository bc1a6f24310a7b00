import type { IconName } from "@blueprintjs/core";

import { ApiError } from "../api/client";
import { closeDialog, openDialog } from "../shell/dialogs";
import { showError } from "../ui/toast";
import { deleteForGood, move, nameOf, rename, restore, trash } from "./changes";
import { NameDialog } from "./NameDialog";
import { ResourcePicker } from "./ResourcePicker";
import { ShareDialog } from "./ShareDialog";
import { canEdit, canRename, isOwner, type Resource } from "./useResource";

export interface Action {
  text: string;
  icon: IconName;
  key?: string;
  enabled: boolean;
  run: () => void;
}

export const canMove = (item: Resource) =>
  canEdit(item) && !item.trashed_at && !["project", "home"].includes(item.kind);

/** What can be done with a selection: one list for the toolbar, the context menu and the keys. */
export function actionsFor(items: Resource[]): Action[] {
  if (items.length === 0) return [];
  const [first] = items;
  if (first.trashed_at) {
    return [
      { text: "Restore", icon: "undo", enabled: true, run: () => restoreOrRename(items) },
      {
        text: "Delete for good…",
        icon: "delete",
        key: "Delete",
        enabled: true,
        run: () => deleteForGood(items).catch(showError),
      },
    ];
  }
  const single = items.length === 1;
  return [
    { text: "Rename…", icon: "edit", key: "F2", enabled: single && canRename(first), run: () => askForName(first) },
    { text: "Move…", icon: "folder-shared", key: "M", enabled: items.every(canMove), run: () => askWhere(items) },
    { text: "Share…", icon: "people", enabled: single, run: () => openDialog(<ShareDialog id={first.id} />) },
    {
      text: "Move to trash",
      icon: "trash",
      key: "Delete",
      enabled: items.every((item) => isOwner(item) && item.kind !== "home"),
      run: () => trash(items).catch(showError),
    },
  ];
}

function askForName(item: Resource) {
  openDialog(
    <NameDialog title="Rename" confirmText="Rename" initial={item.name} onSubmit={(name) => rename(item, name)} />,
  );
}

function askWhere(items: Resource[]) {
  openDialog(
    <ResourcePicker
      title={`Move ${nameOf(items)}`}
      kinds={["folder"]}
      startIn={items[0].parent}
      confirmText="Move here"
      onPick={([folder]) => move(items, folder).then(closeDialog, showError)}
      onClose={closeDialog}
      footer={() => <span className="muted">Access follows the new folder.</span>}
    />,
  );
}

function restoreOrRename(items: Resource[]) {
  restore(items).catch((error) => {
    if (!(error instanceof ApiError && error.body.clash) || items.length > 1) return showError(error);
    openDialog(
      <NameDialog
        title="Restore under another name"
        confirmText="Restore"
        initial={`${items[0].name} (restored)`}
        onSubmit={(name) => restore(items, name)}
      >
        <span className="muted">{error.message}</span>
      </NameDialog>,
    );
  });
}
