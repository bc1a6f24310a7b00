import { Button, ButtonGroup, DialogFooter, InputGroup, NonIdealState } from "@blueprintjs/core";
import { Fragment, type KeyboardEvent, type ReactNode, useRef, useState } from "react";

import { useMe } from "../../api/me";
import { GuardedButton } from "../../ui/GuardedButton";
import { InstantDialog } from "../../ui/InstantDialog";
import { KindIcon } from "../KindIcon";
import { CONTAINERS, isContainer, locationOf } from "../kinds";
import { ResourceList } from "../list/ResourceList";
import { NOTHING, select } from "../list/selection";
import { isFolderId, useListing } from "../useListing";
import { type ListedResource, type Resource, useResource } from "../useResource";

interface Props {
  title: string;
  /** "folder" stands for projects and home folders too. With nothing selected, it picks the open folder. */
  kinds: string[];
  startIn?: string | null;
  multiple?: boolean;
  confirmText: string;
  onPick: (resources: Resource[]) => void;
  onClose: () => void;
  /** The footer gets the folder that is selected, or else the one that is open. */
  footer?: (folderId: string | undefined) => ReactNode;
}

export function ResourcePicker({ title, kinds, startIn, multiple, confirmText, onPick, onClose, footer }: Props) {
  const me = useMe();
  const [chosenPlace, setPlace] = useState<string>();
  // The caller may still be finding out where to start.
  const place = chosenPlace ?? startIn ?? "projects";
  const [search, setSearch] = useState("");
  const [selection, setSelection] = useState(NOTHING);
  const list = useRef<HTMLDivElement>(null);
  const wanted = kinds.includes("folder") ? [...kinds, ...CONTAINERS] : kinds;
  const order = place === "recent" ? "-time" : "name";
  const listing = useListing(
    search ? { place: "all", search, kinds: wanted } : { place, order, kinds: [...wanted, ...CONTAINERS] },
  );
  const folder = useResource(isFolderId(place) && !search ? place : undefined).data;
  const selected = listing.items.filter((item) => selection.ids.has(item.id) && wanted.includes(item.kind));
  const picked = selected.length === 0 && folder && wanted.includes(folder.kind) ? [folder] : selected;
  const places = { Projects: "projects", "My files": me.home_id, Shared: "shared", Recent: "recent" };

  function go(to: string) {
    setPlace(to);
    setSearch("");
    setSelection(NOTHING);
  }

  function enterList(event: KeyboardEvent) {
    if (event.key !== "ArrowDown" || listing.items.length === 0) return;
    event.preventDefault();
    setSelection(select(NOTHING, [], listing.items[0].id, "only"));
    list.current?.focus();
  }

  function open(item: ListedResource) {
    if (isContainer(item)) go(item.id);
    else onPick(selected.includes(item) ? selected : [item]);
  }

  return (
    <InstantDialog title={title} onClose={onClose} className="picker">
      <div className="row picker-bar">
        <ButtonGroup variant="minimal">
          {Object.entries(places).map(([label, to]) => (
            <Button key={to} text={label} active={place === to && !search} onClick={() => go(to)} />
          ))}
        </ButtonGroup>
        <InputGroup
          autoFocus
          className="grow"
          leftIcon="search"
          placeholder="Search everywhere"
          maxLength={255}
          value={search}
          onValueChange={setSearch}
          onKeyDown={enterList}
        />
      </div>
      <div className="row picker-path">
        {folder &&
          [...folder.ancestors, folder].map((part) => (
            <Fragment key={part.id}>
              <span className="muted">/</span>
              <Button variant="minimal" size="small" ellipsizeText text={part.name} onClick={() => go(part.id)} />
            </Fragment>
          ))}
      </div>
      <ResourceList
        ref={list}
        listing={listing}
        selection={selection}
        onSelect={setSelection}
        onOpen={open}
        multiple={multiple}
        rowProps={(item) => (wanted.includes(item.kind) ? {} : { onClick: () => go(item.id) })}
        empty={<NonIdealState description={search ? "Nothing has that name." : `No ${kinds.join("s or ")}s here.`} />}
      >
        {(item) => (
          <>
            <KindIcon of={item} />
            <span className="grow ellipsis">{item.name}</span>
            {!folder && <span className="muted ellipsis">{locationOf(item)}</span>}
            {isContainer(item) && (
              <Button
                variant="minimal"
                size="small"
                icon="chevron-right"
                aria-label={`Open ${item.name}`}
                onClick={() => go(item.id)}
              />
            )}
          </>
        )}
      </ResourceList>
      <DialogFooter
        actions={
          <>
            <Button text="Cancel" onClick={onClose} />
            <GuardedButton
              intent="primary"
              text={confirmText}
              whyNot={!picked.length && "Choose something in the list."}
              onClick={() => onPick(picked)}
            />
          </>
        }
      >
        {footer?.(picked.find(isContainer)?.id ?? folder?.id)}
      </DialogFooter>
    </InstantDialog>
  );
}
