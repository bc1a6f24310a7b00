import { Button, Dialog, DialogBody, DialogFooter, NonIdealState } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { useNavigate } from "react-router";

import { api, data } from "../api/client";
import { refetch } from "../api/refetch";
import { FormDialog } from "../health/FormDialog";
import { urlOf } from "../resources/kinds";
import { Waiting } from "../table/Notice";
import { closeDialog } from "../ui/dialogs";
import { GuardedButton } from "../ui/GuardedButton";
import { isOnServer, nameFor } from "./addresses";
import { AddressFields, KindChoice } from "./AddressFields";
import { type Connection, CONNECTIONS, testConnection, useConnections } from "./api";
import { NameAndFolder } from "./Field";
import { TestOutcome } from "./TestOutcome";
import { type Draft, useDraft } from "./useDraft";

const ONLY_ADMINS = "Only an admin can connect to a file or a folder on the server.";

interface NewProps {
  folderId: string;
  /** Without this, the new connection's page opens. */
  onCreated?: (connection: Connection) => void;
  onClose?: () => void;
}

export function NewConnectionDialog({ onClose = closeDialog, ...props }: NewProps) {
  const { data: rights, error, refetch } = useConnections();
  if (rights?.may_make) return <NewConnection {...props} onClose={onClose} isAdmin={rights.may_make_on_server} />;
  if (!rights && !error) return null;
  const admins = new Intl.ListFormat("en", { type: "disjunction" }).format(rights?.admins ?? []);
  return (
    <Dialog isOpen title="New connection" onClose={onClose}>
      <DialogBody>
        {rights ? (
          <NonIdealState icon="lock" iconSize={32} title="You may not make connections yet">
            <p>
              A connection lets this server log in to other systems, so making one needs the permission “May make
              connections”. Ask an admin{admins && ` (${admins})`} for it, or to share a connection with you as an
              editor.
            </p>
          </NonIdealState>
        ) : (
          <Waiting error={error} retry={refetch} />
        )}
      </DialogBody>
      <DialogFooter actions={<Button text="OK" onClick={onClose} />} />
    </Dialog>
  );
}

function NewConnection({ folderId: startIn, onCreated, onClose, isAdmin }: NewProps & { isAdmin: boolean }) {
  const navigate = useNavigate();
  const draft = useDraft();
  const [folderId, setFolderId] = useState(startIn);
  const [typedName, setName] = useState<string>();
  const name = typedName ?? nameFor(draft.address);
  const whyNot = (!isAdmin && isOnServer(draft.address.kind) && ONLY_ADMINS) || draft.whyNot;
  const { button, outcome } = useTest(draft, whyNot);

  async function create() {
    const body = { ...draft.body, name: name.trim(), folder_id: folderId };
    const made = await data(api.POST("/api/connections", { body }));
    await refetch([CONNECTIONS]);
    if (onCreated) onCreated(made);
    else await navigate(urlOf({ id: made.id, kind: "connection" }));
  }

  return (
    <FormDialog
      title="New connection"
      width={600}
      confirmText="Create"
      whyNot={whyNot || (!name.trim() && "Enter a name.")}
      aside={button}
      onSubmit={create}
      onClose={onClose}
    >
      <KindChoice draft={draft} whyNotOnServer={!isAdmin && ONLY_ADMINS} />
      <AddressFields draft={draft} hasSecret={false} />
      <NameAndFolder name={name} folderId={folderId} onName={setName} onFolder={setFolderId} />
      {outcome}
    </FormDialog>
  );
}

export function ConnectionSettings({ connection }: { connection: Connection }) {
  const draft = useDraft(connection);
  const { button, outcome } = useTest(draft, draft.whyNot, connection.id);
  const isUsed = connection.transfers.length + connection.hidden_transfers > 0;

  async function save() {
    const body = { ...draft.body, version: connection.version };
    await api.PUT("/api/connections/{id}", { params: { path: { id: connection.id } }, body });
    await refetch([CONNECTIONS]);
  }

  return (
    <FormDialog
      title={`Settings of ${connection.name}`}
      width={600}
      confirmText="Save"
      whyNot={draft.whyNot}
      aside={button}
      onSubmit={save}
    >
      <AddressFields draft={draft} hasSecret={connection.has_secret} />
      {isUsed && draft.body.url !== connection.url && (
        <span className="muted" role="note">
          If this is another host, database or path, each sync that keeps history is rebuilt from all rows at its next
          build, and each export sends there. Another user or TLS setting changes neither.
        </span>
      )}
      {outcome}
    </FormDialog>
  );
}

/** An outcome holds only for what was tested, so any change takes it away. */
function useTest({ body }: Draft, whyNot: Draft["whyNot"], id?: string) {
  const test = useMutation({ mutationFn: () => testConnection({ id, draft: body }), meta: { showsItsOwnError: true } });
  const { reset } = test;
  useEffect(() => reset(), [reset, body.url, body.secret, body.certificate]);
  return {
    button: (
      <GuardedButton
        icon="pulse"
        text="Test connection"
        whyNot={whyNot}
        loading={test.isPending}
        onClick={() => test.mutate()}
      />
    ),
    outcome: <TestOutcome test={test} />,
  };
}
