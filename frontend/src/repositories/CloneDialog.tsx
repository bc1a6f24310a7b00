import { Button, Dialog, DialogBody, InputGroup } from "@blueprintjs/core";
import { Link } from "react-router";

import { useMe } from "../api/me";
import { canEdit, type Resource } from "../resources/useResource";
import { copyText } from "../ui/copyAndDownload";
import { closeDialog } from "../ui/dialogs";

export function CloneDialog({ resource }: { resource: Resource }) {
  const { username } = useMe();
  // The command is pasted into a shell, so the name keeps only what is plain there.
  const folder = resource.name.replace(/[^\w-]+/g, "-").replace(/^-+|-+$/g, "") || "repository";
  const command = `git clone ${location.origin}/git/${resource.id}/${folder}.git`;
  return (
    <Dialog isOpen title="Clone" onClose={closeDialog} style={{ width: 860 }}>
      <DialogBody className="repository-stack">
        <InputGroup
          readOnly
          inputClassName="mono"
          aria-label="Clone command"
          value={command}
          onFocus={(event) => event.target.select()}
          rightElement={<Button variant="minimal" icon="duplicate" text="Copy" onClick={() => copyText(command)} />}
        />
        <div>
          When git asks, the user name is <strong>{username}</strong> and the password is an{" "}
          <Link to="/account">API token</Link>.
        </div>
        <div className="muted">
          {canEdit(resource)
            ? "You can push too. A push that rewrites history is refused."
            : "You can clone and fetch. Pushing needs the editor role."}
        </div>
      </DialogBody>
    </Dialog>
  );
}
