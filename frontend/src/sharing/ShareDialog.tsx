import { Alert, Button, Dialog, DialogBody, HTMLSelect, Icon } from "@blueprintjs/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";
import { Failed } from "../api/Failed";
import { useMe } from "../api/me";
import { refreshFiles } from "../resources/changes/changes";
import { isContainer } from "../resources/kinds";
import { isOwner, useResource } from "../resources/useResource";
import { closeDialog, openDialog } from "../ui/dialogs";
import { Refusal } from "../ui/Refusal";
import { AddRight } from "./AddRight";
import { costsOwnership, iconOf, type Role, type RoleChange, ROLES } from "./rights";

type Change = (change: RoleChange) => void;

export function ShareDialog({ id }: { id: string }) {
  const params = { path: { resource_id: id } };
  const resource = useResource(id).data;
  const rights = useQuery({
    queryKey: ["files", "rights", id],
    queryFn: live(() => api.GET("/api/resources/{resource_id}/rights", { params })),
  });
  const sharing = useMutation({
    mutationFn: (body: RoleChange) => api.PUT("/api/resources/{resource_id}/rights", { params, body }),
    onSuccess: refreshFiles,
    meta: { showsItsOwnError: true },
  });
  const me = useMe();
  const [doubted, setDoubted] = useState<{ change: RoleChange; onDone?: () => void }>();
  function request(change: RoleChange, onDone?: () => void) {
    if (costsOwnership(me, rights.data ?? [], change)) setDoubted({ change, onDone });
    else sharing.mutate(change, { onSuccess: onDone });
  }
  const change = resource && isOwner(resource) ? request : undefined;
  return (
    <Dialog isOpen title={`Share ${resource?.name ?? ""}`} onClose={closeDialog} style={{ width: 560 }}>
      <DialogBody className="share-dialog">
        {change ? <AddRight onAdd={change} /> : <div className="muted">Only an owner can change who has access.</div>}
        <Refusal error={sharing.error} />
        {rights.error ? (
          <Failed error={rights.error} retry={rights.refetch} />
        ) : (
          <ul aria-label="Who has access">
            {rights.data?.map((right, index) => (
              <Right key={index} right={right} onChange={change} />
            ))}
          </ul>
        )}
        <div className="muted">
          Viewers read. Editors also change and run. Owners also share and trash. Admins own everything.
          {resource && isContainer(resource) && " A role here covers everything inside."}
          {resource?.kind === "workbook" &&
            " Saved datasets follow their own permissions, not the workbook's. Previews and logs show only to those who can view their inputs."}
          {resource?.kind === "connection" &&
            " An editor of a connection can read and write all that its login can, but never sees its secret. A viewer sees only what uses it."}
          {resource?.kind === "dataset" &&
            " A dataset follows its own permissions, not those of its inputs, workbook or connection."}
        </div>
      </DialogBody>
      {doubted && (
        <Alert
          isOpen
          canEscapeKeyCancel
          intent="danger"
          confirmButtonText="Give up ownership"
          cancelButtonText="Cancel"
          onConfirm={() => sharing.mutate(doubted.change, { onSuccess: doubted.onDone })}
          onClose={() => setDoubted(undefined)}
        >
          <p>
            You will no longer be an owner of <b>{resource?.name}</b>.{" "}
            {me.is_superuser
              ? "As an admin, you can still reach it."
              : `${doubted.change.role ? "" : "You may lose all access to it. "}Only another owner can undo this.`}
          </p>
        </Alert>
      )}
    </Dialog>
  );
}

function Right({ right, onChange }: { right: Schemas["SharedRight"]; onChange?: Change }) {
  const { name, is_group, role, inherited, source } = right;
  return (
    <li className="row">
      <Icon icon={iconOf(right)} size={14} className="muted" />
      <span className="grow ellipsis">{name}</span>
      <span className="muted ellipsis">
        {!inherited ? (
          "given here"
        ) : source ? (
          <>
            from <a onClick={() => openDialog(<ShareDialog key={source.id} id={source.id} />)}>{source.name}</a>
          </>
        ) : (
          "from a folder above"
        )}
      </span>
      <span className="share-role row">
        {onChange && !inherited ? (
          <>
            <HTMLSelect
              minimal
              aria-label={`Role of ${name}`}
              options={ROLES}
              value={role}
              onChange={(event) => onChange({ name, is_group, role: event.target.value as Role })}
            />
            <Button
              variant="minimal"
              size="small"
              icon="cross"
              aria-label={`Remove ${name}`}
              onClick={() => onChange({ name, is_group, role: null })}
            />
          </>
        ) : (
          <span className="role-name">{role}</span>
        )}
      </span>
    </li>
  );
}
