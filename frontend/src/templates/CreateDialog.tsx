import { Button, Dialog, DialogFooter, InputGroup } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { api, data } from "../api/client";
import { useMe } from "../api/me";
import { urlOf } from "../resources/kinds";
import { FolderField } from "../resources/picker/FolderField";
import { closeDialog } from "../ui/dialogs";
import { errorMessage, showToast } from "../ui/toast";
import type { Content } from "./api";
import { TemplateEditor } from "./TemplateEditor";

export function CreateDialog({ draft }: { draft: Content }) {
  const [content, setContent] = useState(draft);
  const [title, setTitle] = useState(draft.steps.at(-1)!.name);
  const [folderId, setFolderId] = useState(useMe().home_id);
  const create = useMutation({
    mutationFn: () => data(api.POST("/api/templates", { body: { title: title.trim(), folder_id: folderId, content } })),
    meta: { showsItsOwnError: true },
    onSuccess({ id }) {
      closeDialog();
      const action = { text: "Open", href: urlOf({ id, kind: "template" }), target: "_blank" };
      showToast({ message: `Created the template ${title}.`, action });
    },
  });
  return (
    <Dialog
      isOpen
      title="Create template"
      className="template-create"
      canEscapeKeyClose={content === draft}
      canOutsideClickClose={false}
      onClose={closeDialog}
    >
      <TemplateEditor content={content} onChange={setContent}>
        <h6>Title</h6>
        <InputGroup autoFocus aria-label="Title" maxLength={255} value={title} onValueChange={setTitle} />
        <FolderField folderId={folderId} onChange={setFolderId} />
      </TemplateEditor>
      <DialogFooter
        actions={
          <>
            <Button text="Cancel" onClick={closeDialog} />
            <Button intent="primary" text="Create" loading={create.isPending} onClick={() => create.mutate()} />
          </>
        }
      >
        {create.error && (
          <span role="alert" className="template-error">
            {errorMessage(create.error)}
          </span>
        )}
      </DialogFooter>
    </Dialog>
  );
}
