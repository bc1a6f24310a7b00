import { HTMLSelect, MenuItem } from "@blueprintjs/core";
import { Suggest } from "@blueprintjs/select";
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, data, queryClient } from "../api/client";
import { GuardedButton } from "../ui/GuardedButton";
import { Refusal } from "../ui/Refusal";
import { type Grantee, iconOf, type Role, type RoleChange, ROLES } from "./rights";

const keyOf = (grantee: Grantee) => `${grantee.is_group} ${grantee.name}`;

const granteesQuery = (search: string) => ({
  queryKey: ["grantees", search],
  queryFn: () => data(api.GET("/api/grantees", { params: { query: { search } } })),
});

/** Returns the one user or group that has the name. Case counts only where it tells two apart. */
async function named(name: string): Promise<Grantee> {
  const found = await queryClient.fetchQuery(granteesQuery(name));
  const alike = found.filter((grantee) => grantee.name.toLowerCase() === name.toLowerCase());
  const meant = alike.length > 1 ? alike.filter((grantee) => grantee.name === name) : alike;
  if (!alike.length) throw new Error(`There is no user or group named ${name}.`);
  if (meant.length !== 1) throw new Error(`More than one user or group is named ${name}. Choose one from the list.`);
  return meant[0];
}

/** The role goes to whoever the field names. Choosing from the list only fills it in, and says user or group. */
export function AddRight({ onAdd }: { onAdd: (change: RoleChange, onDone: () => void) => void }) {
  const [text, setText] = useState("");
  const [picked, setPicked] = useState<Grantee>();
  const [role, setRole] = useState<Role>("viewer");
  const name = text.trim();
  const chosen = picked?.name === text ? picked : undefined;
  const found = useQuery({ ...granteesQuery(name), placeholderData: keepPreviousData });
  const adding = useMutation({
    mutationFn: async () => chosen ?? named(name),
    onSuccess: (grantee) => onAdd({ ...grantee, role }, () => setText((now) => (now === text ? "" : now))),
    meta: { showsItsOwnError: true },
  });
  function type(typed: string) {
    setText(typed);
    setPicked((now) => (now?.name === typed ? now : undefined));
    adding.reset();
  }
  return (
    <>
      <div className="row">
        <Suggest<Grantee>
          fill
          items={found.data ?? []}
          itemPredicate={(query, grantee) => grantee.name.toLowerCase().includes(query.trim().toLowerCase())}
          itemsEqual={(a, b) => keyOf(a) === keyOf(b)}
          // With an item of its own, Blueprint would show that in place of what was typed over it.
          selectedItem={null}
          query={text}
          onQueryChange={type}
          onItemSelect={(grantee) => {
            setPicked(grantee);
            setText(grantee.name);
          }}
          inputValueRenderer={(grantee) => grantee.name}
          inputProps={{
            placeholder: "Add a user or group",
            leftIcon: chosen ? iconOf(chosen) : "new-person",
            maxLength: 150,
          }}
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
        <GuardedButton
          intent="primary"
          text="Add"
          whyNot={!name && "Type the name of a user or a group."}
          onClick={() => adding.mutate()}
        />
      </div>
      <Refusal error={adding.error} />
    </>
  );
}
