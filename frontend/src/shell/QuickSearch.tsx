import { Button, InputGroup, NonIdealState } from "@blueprintjs/core";
import { type KeyboardEvent, useEffect, useState } from "react";
import { useNavigate } from "react-router";

import { KindIcon } from "../resources/KindIcon";
import { locationOf, urlOf } from "../resources/kinds";
import { ResourceList } from "../resources/list/ResourceList";
import { rowAfterKey } from "../resources/list/selection";
import { useListing } from "../resources/useListing";
import { closeDialog, isDialogOpen, openDialog } from "../ui/dialogs";
import { InstantDialog } from "../ui/InstantDialog";
import { countOf } from "../ui/time";

const SHOWN = 10;

export function QuickSearch() {
  useEffect(() => {
    function onKeyDown(event: globalThis.KeyboardEvent) {
      if (event.key !== "k" || !(event.ctrlKey || event.metaKey) || event.shiftKey || event.defaultPrevented) return;
      event.preventDefault();
      if (!isDialogOpen()) openDialog(<SearchDialog />);
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
  return (
    <Button
      variant="minimal"
      icon="search"
      aria-label="Search files"
      title="Search files (Ctrl+K)"
      onClick={() => openDialog(<SearchDialog />)}
    />
  );
}

function SearchDialog() {
  const navigate = useNavigate();
  const [search, setSearch] = useState("");
  const [cursor, setCursor] = useState<string>();
  const listing = useListing({ place: search ? "all" : "recent", search, order: "-time", limit: SHOWN });
  const items = listing.items.slice(0, SHOWN);
  const active = items.find((item) => item.id === cursor) ?? items.at(0);
  const allResults = `/search?q=${encodeURIComponent(search)}`;

  function go(url: string) {
    closeDialog();
    void navigate(url);
  }

  function onKeyDown(event: KeyboardEvent) {
    // Rows that answer an earlier search must not be opened.
    if (event.key === "Enter") go(active && !listing.pages.isPlaceholderData ? urlOf(active) : allResults);
    else if (["ArrowUp", "ArrowDown"].includes(event.key)) {
      const ids = items.map((item) => item.id);
      setCursor(rowAfterKey(ids, active?.id, event.key));
    } else return;
    event.preventDefault();
  }

  return (
    <InstantDialog onClose={closeDialog} className="quick-search" transitionDuration={0}>
      <InputGroup
        autoFocus
        size="large"
        leftIcon="search"
        placeholder="Search workbooks, datasets and folders"
        maxLength={255}
        value={search}
        onValueChange={setSearch}
        onKeyDown={onKeyDown}
      />
      <ResourceList
        listing={{ ...listing, items, more: false }}
        selection={{ ids: new Set(active && [active.id]), cursor: active?.id }}
        onSelect={(selection) => setCursor(selection.cursor)}
        onOpen={(item) => go(urlOf(item))}
        rowProps={(item) => ({ onClick: () => go(urlOf(item)) })}
        empty={<NonIdealState description={search ? "Nothing has that name." : "Type part of a name."} />}
      >
        {(item) => (
          <>
            <KindIcon of={item} />
            <span className="grow ellipsis">{item.name}</span>
            <span className="muted ellipsis">{locationOf(item)}</span>
          </>
        )}
      </ResourceList>
      {search && listing.total > SHOWN && (
        <Button
          variant="minimal"
          text={`Show all ${countOf(listing.total, "result")}`}
          onClick={() => go(allResults)}
        />
      )}
    </InstantDialog>
  );
}
