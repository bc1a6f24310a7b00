import type { IconName } from "@blueprintjs/core";

import { ApiError } from "../../api/client";
import { deleteForGood, move, nameOf, rename, restore, trash } from "../../resources/changes/changes";
import { NameDialog } from "../../resources/changes/NameDialog";
import { ResourcePicker } from "../../resources/picker/ResourcePicker";
import { canEdit, canRename, isOwner, type Resource } from "../../resources/useResource";
import { ShareDialog } from "../../sharing/ShareDialog";
import { closeDialog, openDialog } from "../../ui/dialogs";
import type { WhyNot } from "../../ui/GuardedButton";
import { showError } from "../../ui/toast";

export interface Action {
  text: string;
  icon: IconName;
  key?: string;
  whyNot?: WhyNot;
  run: () => void;
}

export const canMove = (item: Resource) =>
  canEdit(item) && !item.trashed_at && !["project", "home"].includes(item.kind);

/** Lists what can be done with a selection. The toolbar, the context menu and the keys share the list. */
export function actionsFor(items: Resource[]): Action[] {
  if (items.length === 0) return [];
  const [first] = items;
  if (first.trashed_at) {
    return [
      { text: "Restore", icon: "undo", run: () => restoreOrRename(items) },
      { text: "Delete for good…", icon: "delete", key: "Delete", run: () => deleteForGood(items).catch(showError) },
    ];
  }
  const several = items.length > 1 && "Select only one.";
  return [
    {
      text: "Rename…",
      icon: "edit",
      key: "F2",
      whyNot: several || (!canRename(first) && "Your role does not allow renaming it."),
      run: () => askForName(first),
    },
    {
      text: "Move…",
      icon: "folder-shared",
      key: "M",
      whyNot: !items.every(canMove) && "Moving needs the editor role, and a project or a home can't be moved.",
      run: () => askWhere(items),
    },
    { text: "Share…", icon: "people", whyNot: several, run: () => openDialog(<ShareDialog id={first.id} />) },
    {
      text: "Move to trash",
      icon: "trash",
      key: "Delete",
      whyNot:
        !items.every((item) => isOwner(item) && item.kind !== "home") &&
        "Only an owner can trash something, and never a home.",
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
