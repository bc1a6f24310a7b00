import { Button, InputGroup, MenuItem } from "@blueprintjs/core";
import { Select } from "@blueprintjs/select";
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, data, type Schemas } from "../api/client";
import { KINDS } from "../resources/kinds";
import { FolderField } from "../resources/picker/FolderField";
import { fetchResource } from "../resources/useResource";
import { GuardedButton } from "../ui/GuardedButton";
import { PICKER_POPOVER } from "../ui/pickers";
import { Refusal } from "../ui/Refusal";
import { errorMessage } from "../ui/toast";
import "./repositories.css";

export type RepositoryChoice = Schemas["RepositoryChoice"];

interface Props {
  value: RepositoryChoice | null;
  onChange: (choice: RepositoryChoice) => void;
  /** A new repository goes in this folder, unless the user says otherwise. */
  folderId: string | null;
}

/** Finds a repository that the user may write, or creates one. */
export function RepositoryPicker({ value, onChange, folderId }: Props) {
  const [search, setSearch] = useState("");
  const [creating, setCreating] = useState(false);
  const found = useQuery({
    queryKey: ["files", "repositories", search],
    queryFn: () => data(api.GET("/api/repositories", { params: { query: { search } } })),
    placeholderData: keepPreviousData,
  });
  if (creating && folderId) {
    const finish = (created?: RepositoryChoice) => {
      setCreating(false);
      if (!created) return;
      onChange(created);
      void found.refetch();
    };
    return <NewRepository startIn={folderId} onDone={finish} />;
  }
  const nothing = found.error ? errorMessage(found.error) : found.data ? "None that you may edit." : "Searching…";
  return (
    <div className="row repository-picker">
      <Select
        fill
        className="grow"
        items={found.data ?? []}
        // Enter must not pick from the answer to fewer letters.
        itemDisabled={() => found.isPlaceholderData}
        itemsEqual="id"
        query={search}
        onQueryChange={setSearch}
        onItemSelect={(item) => onChange(item)}
        inputProps={{ placeholder: "Search repositories", maxLength: 255 }}
        popoverProps={PICKER_POPOVER}
        noResults={<MenuItem disabled text={nothing} />}
        itemRenderer={(item, { handleClick, modifiers, ref }) => (
          <MenuItem
            key={item.id}
            ref={ref}
            roleStructure="listoption"
            active={modifiers.active}
            selected={item.id === value?.id}
            text={item.path}
            onClick={handleClick}
          />
        )}
      >
        <Button
          fill
          ellipsizeText
          alignText="start"
          icon={KINDS.repository.icon}
          endIcon="caret-down"
          text={value?.path ?? "Select Repository"}
        />
      </Select>
      <GuardedButton
        icon="plus"
        text="New repository"
        whyNot={!folderId && "There is no folder to create it in."}
        onClick={() => setCreating(true)}
      />
    </div>
  );
}

/** The fields are not a form of their own, since they lie inside the caller's form. */
function NewRepository({ startIn, onDone }: { startIn: string; onDone: (created?: RepositoryChoice) => void }) {
  const [name, setName] = useState("");
  const [folderId, setFolderId] = useState(startIn);
  const creating = useMutation({
    async mutationFn() {
      const { id } = await data(api.POST("/api/repositories", { body: { name: name.trim(), folder_id: folderId } }));
      return fetchResource(id);
    },
    onSuccess: (created) => onDone(created),
    meta: { showsItsOwnError: true },
  });
  const create = () => name.trim() && !creating.isPending && creating.mutate();
  return (
    <div className="repository-stack">
      <div className="row">
        <InputGroup
          autoFocus
          className="grow"
          aria-label="Repository name"
          placeholder="Repository name"
          value={name}
          onValueChange={setName}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return;
            event.preventDefault();
            create();
          }}
        />
        <GuardedButton
          text="Create"
          whyNot={!name.trim() && "Enter a name."}
          loading={creating.isPending}
          onClick={create}
        />
        <Button variant="minimal" icon="cross" aria-label="Choose an existing repository" onClick={() => onDone()} />
      </div>
      <FolderField folderId={folderId} onChange={setFolderId} />
      <Refusal error={creating.error} />
    </div>
  );
}
