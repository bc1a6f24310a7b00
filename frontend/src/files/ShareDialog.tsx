import { Button, Dialog, DialogBody, HTMLSelect, Icon, MenuItem } from "@blueprintjs/core";
import { Suggest } from "@blueprintjs/select";
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, data, type Schemas } from "../api/client";
import { closeDialog, openDialog } from "../shell/dialogs";
import { Failed } from "../ui/Failed";
import { Refusal } from "../ui/Refusal";
import { refreshFiles } from "./changes";
import { isContainer } from "./kinds";
import { isOwner, useResource } from "./useResource";

type Role = Schemas["Role"];
type Grantee = Schemas["Grantee"];
type Change = (change: Schemas["RoleChange"]) => void;

const ROLES = [
  { value: "viewer", label: "Viewer" },
  { value: "editor", label: "Editor" },
  { value: "owner", label: "Owner" },
];

const iconOf = (grantee: Grantee) => (grantee.is_group ? "people" : "person");
const keyOf = (grantee: Grantee) => `${grantee.is_group} ${grantee.name}`;

export function ShareDialog({ id }: { id: string }) {
  const params = { path: { resource_id: id } };
  const resource = useResource(id).data;
  const rights = useQuery({
    queryKey: ["files", "rights", id],
    queryFn: () => data(api.GET("/api/resources/{resource_id}/rights", { params })),
  });
  const sharing = useMutation({
    mutationFn: (body: Schemas["RoleChange"]) => api.PUT("/api/resources/{resource_id}/rights", { params, body }),
    onSuccess: refreshFiles,
    meta: { showsItsOwnError: true },
  });
  const change = resource && isOwner(resource) ? sharing.mutate : undefined;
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
          {resource?.kind === "dataset" &&
            " A dataset follows its own permissions, not those of its inputs or its workbook."}
        </div>
      </DialogBody>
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

function AddRight({ onAdd }: { onAdd: Change }) {
  const [search, setSearch] = useState("");
  const [chosen, setChosen] = useState<Grantee | null>(null);
  const [role, setRole] = useState<Role>("viewer");
  const found = useQuery({
    queryKey: ["grantees", search],
    queryFn: () => data(api.GET("/api/grantees", { params: { query: { search } } })),
    placeholderData: keepPreviousData,
  });
  return (
    <div className="row">
      <Suggest<Grantee>
        fill
        resetOnClose
        items={found.data ?? []}
        itemPredicate={(query, grantee) => grantee.name.toLowerCase().includes(query.toLowerCase())}
        itemsEqual={(a, b) => keyOf(a) === keyOf(b)}
        selectedItem={chosen}
        onItemSelect={setChosen}
        onQueryChange={setSearch}
        inputValueRenderer={(grantee) => grantee.name}
        inputProps={{ placeholder: "Add a user or group", leftIcon: "new-person", maxLength: 150 }}
        popoverProps={{ minimal: true, matchTargetWidth: true }}
        noResults={<MenuItem disabled text="Nobody has that name." roleStructure="listoption" />}
        itemRenderer={(grantee, { handleClick, modifiers, ref }) => (
          <MenuItem
            key={keyOf(grantee)}
            ref={ref}
            roleStructure="listoption"
            icon={iconOf(grantee)}
            text={grantee.name}
            active={modifiers.active}
            onClick={handleClick}
          />
        )}
      />
      <HTMLSelect
        aria-label="Role to give"
        options={ROLES}
        value={role}
        onChange={(event) => setRole(event.target.value as Role)}
      />
      <Button
        intent="primary"
        text="Add"
        disabled={!chosen}
        onClick={() => {
          onAdd({ ...chosen!, role });
          setChosen(null);
        }}
      />
    </div>
  );
}
