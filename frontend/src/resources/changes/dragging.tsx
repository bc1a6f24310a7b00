import type { DragEvent } from "react";

import { closeDialog, openDialog } from "../../ui/dialogs";
import { showError } from "../../ui/toast";
import { UploadDialog } from "../../upload/UploadDialog";
import type { ResourceLink } from "../useResource";
import { move } from "./changes";

const TYPE = "application/x-flintbook-resources";

export function startDrag(event: DragEvent, items: ResourceLink[]) {
  event.dataTransfer.clearData();
  event.dataTransfer.setData(TYPE, JSON.stringify(items.map(({ id, kind, name }) => ({ id, kind, name }))));
  event.dataTransfer.effectAllowed = "move";
}

export const uploadTo = (folderId: string, files?: File[], onDone?: (datasetId: string) => void) =>
  openDialog(<UploadDialog folderId={folderId} files={files} onClose={closeDialog} onDone={onDone} />);

interface DropOptions {
  filesOnly?: boolean;
  onUploaded?: (datasetId: string) => void;
}

/** Returns handlers that let a folder take files from the desktop and, unless `filesOnly`, dragged rows. */
export function dropTarget(folder: Pick<ResourceLink, "id" | "name">, { filesOnly, onUploaded }: DropOptions = {}) {
  function claim(event: DragEvent) {
    const { types } = event.dataTransfer;
    if (!types.includes("Files") && (filesOnly || !types.includes(TYPE))) return false;
    event.preventDefault();
    event.stopPropagation();
    return true;
  }
  const mark = (event: DragEvent, on: boolean) => event.currentTarget.toggleAttribute("data-drop", on);
  return {
    onDragOver: (event: DragEvent) => mark(event, claim(event)),
    onDragLeave: (event: DragEvent) => mark(event, false),
    onDrop(event: DragEvent) {
      mark(event, false);
      if (!claim(event)) return;
      const dragged = event.dataTransfer.getData(TYPE);
      if (!dragged) return uploadTo(folder.id, [...event.dataTransfer.files], onUploaded);
      const items: ResourceLink[] = JSON.parse(dragged);
      if (!items.some((item) => item.id === folder.id)) move(items, folder).catch(showError);
    },
  };
}
