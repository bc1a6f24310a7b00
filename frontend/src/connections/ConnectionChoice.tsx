import { Button, FormGroup, HTMLSelect } from "@blueprintjs/core";
import { useId, useState } from "react";

import { SOURCES } from "./addresses";
import { type ConnectionEntry, useConnections } from "./api";
import { NewConnectionDialog } from "./ConnectionDialog";

/** Holds the choice among the connections that the user may use. The only one needs no choosing. */
export function useChosenConnection(
  first: ConnectionEntry | null | undefined,
  fits?: (each: ConnectionEntry) => boolean,
) {
  const [id, choose] = useState(first?.id);
  const listed = useConnections().data?.connections;
  const usable = (listed ?? (first ? [first] : [])).filter((each) => each.may_use && (fits?.(each) ?? true));
  const chosen = id ? usable.find((each) => each.id === id) : usable.length === 1 ? usable[0] : undefined;
  // A connection that someone adds meanwhile must not take this one away.
  if (chosen && !id) choose(chosen.id);
  const isLost = !!first && id === first.id && !chosen;
  return { usable, chosen, choose, isLoading: !listed, isLost };
}

type Choice = ReturnType<typeof useChosenConnection>;

export function ConnectionChoice({ choice, folderId }: { choice: Choice; folderId: string | null }) {
  const { usable, chosen, choose, isLoading, isLost } = choice;
  const id = useId();
  const [isCreating, setCreating] = useState(false);
  const options = usable.map(({ id, name, path, kind }) => ({
    value: id,
    label: `${name} (${SOURCES[kind].label}) in ${path.slice(0, path.lastIndexOf("/"))}`,
  }));
  const isEmpty = !isLoading && !usable.length;
  return (
    <FormGroup
      label="Connection"
      labelFor={id}
      intent={isLost ? "warning" : "none"}
      helperText={
        isLost
          ? "You can no longer use the connection that was chosen. It takes the editor role."
          : isEmpty && "You are an editor of no connection that fits. Make one, or have one shared with you."
      }
    >
      <div className="row">
        <HTMLSelect
          fill
          id={id}
          className="grow"
          options={[...(chosen ? [] : [{ value: "", label: "Choose…" }]), ...options]}
          value={chosen?.id ?? ""}
          onChange={(event) => choose(event.target.value)}
        />
        <Button icon="plus" text="New…" aria-label="New connection" onClick={() => setCreating(true)} />
      </div>
      {isCreating && folderId && (
        <NewConnectionDialog
          folderId={folderId}
          onCreated={({ id }) => choose(id)}
          onClose={() => setCreating(false)}
        />
      )}
    </FormGroup>
  );
}
