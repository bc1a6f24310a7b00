import { Button, Callout, Icon, InputGroup, Spinner } from "@blueprintjs/core";
import { type KeyboardEvent, useState } from "react";
import { useSearchParams } from "react-router";

import { queryClient, type Schemas } from "../api/client";
import { rowAfterKey } from "../resources/list/selection";
import { Notice, Waiting } from "../table/Notice";
import { openDialog } from "../ui/dialogs";
import { GuardedButton } from "../ui/GuardedButton";
import { keepInView } from "../ui/keepInView";
import { countOf, formatCount, formatSize } from "../ui/time";
import { errorMessage } from "../ui/toast";
import { type ConnectionEntry, sourceKey, type SyncDefinition, useListing, usePreview, useRested } from "./api";
import { QueryBox } from "./QueryBox";
import { SourcePreview } from "./SourcePreview";
import { SyncDialog } from "./SyncDialog";
import { patternOf } from "./syncs";

type Props = { connection: ConnectionEntry };

const openSync = (connection: ConnectionEntry, first: SyncDefinition) =>
  openDialog(<SyncDialog connection={connection} first={first} />);

/** Lists a connection's tables or files beside a preview of the chosen one, whose name is in the address. */
export function SourceBrowser({ connection }: Props) {
  const [parameters, setParameters] = useSearchParams();
  const all = useListing(connection, "");
  // A web address is one file, so there is nothing to choose.
  const chosen = (connection.kind === "https" ? all.data?.entries[0]?.name : parameters.get("name")) ?? "";
  return (
    <div className="source-browser">
      <Entries
        connection={connection}
        chosen={chosen}
        onChoose={(name) => setParameters({ name }, { replace: true })}
      />
      <Chosen key={chosen} connection={connection} name={chosen} isListed={!!all.data?.entries.length} />
    </div>
  );
}

function Entries({ connection, chosen, onChoose }: Props & { chosen: string; onChoose: (name: string) => void }) {
  const noun = connection.is_database ? "table" : "file";
  const [search, setSearch] = useState("");
  // The arrow keys only move this, since each preview logs in to the source.
  const [cursor, setCursor] = useState<string>();
  const all = useListing(connection, "");
  const wanted = search.trim();
  const isPattern = !connection.is_database && wanted.includes("*");
  // The source is searched only if it has more than it listed, or has to match a pattern.
  const toAsk = isPattern || all.data?.has_more ? wanted : "";
  const asked = useRested(toAsk);
  const found = useListing(connection, asked);
  const listing = asked && !found.data && !found.error ? all : found;
  const isSearching = found.isFetching || asked !== toAsk;
  const entries = listing.data?.entries.filter(({ name }) =>
    isPattern ? !isSearching : name.toLowerCase().includes(wanted.toLowerCase()),
  );

  function choose(name: string) {
    setCursor(undefined);
    onChoose(name);
  }

  function onKeyDown(event: KeyboardEvent) {
    const names = entries?.map(({ name }) => name) ?? [];
    const present = names.find((name) => name === (cursor ?? chosen));
    if (event.key === "Enter" && names.length) choose(present ?? names[0]);
    else if (event.key === "ArrowUp" || event.key === "ArrowDown") setCursor(rowAfterKey(names, present, event.key));
    else return;
    event.preventDefault();
  }

  return (
    <nav aria-label={`${noun}s of the connection`}>
      <div className="row">
        <InputGroup
          className="grow"
          type="search"
          leftIcon="search"
          aria-label={`Search ${noun}s`}
          placeholder={`Search ${noun}s`}
          maxLength={1000}
          value={search}
          onValueChange={setSearch}
          onKeyDown={onKeyDown}
        />
        <Button
          variant="minimal"
          icon={isSearching && entries ? <Spinner size={16} /> : "refresh"}
          title="Ask the source again"
          onClick={() => queryClient.invalidateQueries({ queryKey: sourceKey(connection) })}
        />
      </div>
      {listing.error && !listing.isFetching ? (
        <Callout compact intent="danger" className="source-failure">
          <p role="alert">{errorMessage(listing.error)}</p>
          <Button size="small" text="Try again" onClick={() => listing.refetch()} />
        </Callout>
      ) : !entries ? (
        <Waiting retry={listing.refetch} />
      ) : !entries.length ? (
        <Notice>
          {isSearching
            ? "Searching…"
            : search
              ? `No ${noun} has that name.`
              : `There are no ${noun}s that this login can see.`}
        </Notice>
      ) : (
        <>
          <div
            className="source-entries"
            role="listbox"
            aria-label={connection.is_database ? "Tables" : "Files"}
            tabIndex={0}
            onKeyDown={onKeyDown}
          >
            {entries.map((entry) => (
              <Entry
                key={entry.name}
                entry={entry}
                isTable={connection.is_database}
                isChosen={entry.name === (cursor ?? chosen)}
                onChoose={choose}
              />
            ))}
          </div>
          <span className="muted" role="status">
            {listing.data!.has_more && entries.length === listing.data!.entries.length
              ? `The first ${countOf(entries.length, noun)}. Search to find the others.`
              : countOf(entries.length, noun)}
          </span>
        </>
      )}
    </nav>
  );
}

interface EntryProps {
  entry: Schemas["Listed"];
  isTable: boolean;
  isChosen: boolean;
  onChoose: (name: string) => void;
}

const Entry = ({ entry: { name, kind, rows, size }, isTable, isChosen, onChoose }: EntryProps) => (
  <div
    ref={isChosen ? keepInView : undefined}
    className="row"
    role="option"
    aria-label={name}
    aria-selected={isChosen}
    title={name}
    onClick={() => onChoose(name)}
  >
    <span className="grow ellipsis">{name}</span>
    <span className="muted">
      {!isTable
        ? typeof size === "number" && formatSize(size)
        : rows
          ? `~${formatCount(rows)}`
          : kind !== "table" && kind}
    </span>
  </div>
);

function Chosen({ connection, name, isListed }: Props & { name: string; isListed: boolean }) {
  const [definition, setDefinition] = useState<SyncDefinition>(
    connection.is_database ? { table: name } : { files: patternOf(name) },
  );
  const preview = usePreview(connection, definition);
  return (
    <div className="source-chosen">
      <header className="row">
        {name && <Icon icon={connection.is_database ? "th" : "document"} size={14} className="muted" />}
        <b className="grow ellipsis">{name}</b>
        <Button intent="primary" icon="import" text="Sync…" onClick={() => openSync(connection, definition)} />
      </header>
      <SourcePreview
        query={preview}
        definition={definition}
        onChange={(change) => setDefinition({ ...definition, ...change })}
        empty={isListed ? `Choose a ${connection.is_database ? "table" : "file"} to see its first rows.` : ""}
      />
    </div>
  );
}

export function QueryTab({ connection }: Props) {
  const [query, setQuery] = useState("");
  const [asked, setAsked] = useState<SyncDefinition>({});
  const preview = usePreview(connection, asked);
  const whyNot = !query.trim() && "Write a query.";
  const ask = (text: string) =>
    text === asked.query && text.trim() ? void preview.refetch() : setAsked({ query: text });
  return (
    <div className="source-chosen">
      <header className="row">
        <span className="grow muted">A query is in the database's own SQL, and can only read.</span>
        <GuardedButton
          icon="play"
          text="Preview"
          title="Preview (Ctrl+Enter)"
          whyNot={whyNot}
          onClick={() => ask(query)}
        />
        <GuardedButton
          intent="primary"
          icon="import"
          text="Sync…"
          whyNot={whyNot}
          onClick={() => openSync(connection, query === asked.query ? asked : { query })}
        />
      </header>
      <QueryBox value={query} onChange={setQuery} onPreview={ask} />
      <SourcePreview
        query={preview}
        definition={asked}
        onChange={(change) => setAsked({ ...asked, ...change })}
        empty="Write a query, and choose Preview."
      />
    </div>
  );
}
