import { Button, Callout, FormGroup, SegmentedControl } from "@blueprintjs/core";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api, data } from "../api/client";
import { refetch } from "../api/refetch";
import { FormDialog } from "../health/FormDialog";
import { urlOf } from "../resources/kinds";
import { datasetKey } from "../resources/useDataset";
import { useFolder } from "../resources/useFolder";
import { Notice } from "../table/Notice";
import { closeDialog } from "../ui/dialogs";
import { GuardedButton } from "../ui/GuardedButton";
import { ManyField, OneField } from "../ui/pickers";
import { errorMessage, showError } from "../ui/toast";
import {
  build,
  type ConnectionEntry,
  type SyncDefinition,
  type Transfer,
  useListing,
  usePreview,
  useRested,
} from "./api";
import { ConnectionChoice, useChosenConnection } from "./ConnectionChoice";
import { NameAndFolder, TextField } from "./Field";
import { ModeFields, useMode } from "./ModeFields";
import { QueryBox } from "./QueryBox";
import { SourcePreview } from "./SourcePreview";
import { keepsHistory, readsTheSame, nameFor, patternLike } from "./syncs";

interface Props {
  /** Without this sync to change, the dialog makes a new dataset. */
  existing?: Transfer;
  connection?: ConnectionEntry | null;
  /** The form starts from this, or else from what `existing` reads. */
  first?: SyncDefinition;
  /** A new dataset starts out in this folder, or else beside its connection. */
  folderId?: string;
  /** Without this, a new dataset's page opens. */
  onCreated?: (datasetId: string) => unknown;
  onClose?: () => void;
}

export function SyncDialog({ existing, onCreated, onClose = closeDialog, ...props }: Props) {
  const navigate = useNavigate();
  const first = props.first ?? existing?.sync ?? {};
  const choice = useChosenConnection(props.connection ?? existing?.connection);
  const connection = choice.chosen;
  const [nearby, setFolder] = useFolder(existing?.dataset ?? connection?.id, props.folderId);
  const [typedName, setName] = useState<string>();
  const source = useSource(connection, first);
  const preview = usePreview(connection, source.previewed);
  const mode = useMode(first, preview.data);

  const definition = { ...source.definition, ...(connection?.is_database && { cursor: mode.cursor, key: mode.key }) };
  const name = typedName ?? nameFor(definition);
  const isChanged = connection?.id !== existing?.connection?.id || !readsTheSame(definition, existing?.sync ?? {});
  const losesHistory = !!connection && isChanged && !!existing?.succeeded_at && keepsHistory(existing.sync ?? {});
  const whyNot =
    (!connection && "Choose a connection.") ||
    source.whyNot ||
    (connection?.is_database && mode.whyNot) ||
    (!!preview.data?.question && "Answer the question on how to read the files.") ||
    (!existing && !name.trim() && "Enter a name.");

  async function save(builds: boolean) {
    const place = existing
      ? { dataset_id: existing.dataset, version: existing.version }
      : { folder_id: nearby, name: name.trim() };
    const { dataset } = await data(
      api.POST("/api/syncs", { body: { ...place, connection: connection!.id, definition } }),
    );
    // The sync exists by now, so a refused build must not keep the form open.
    if (builds) await build(dataset).catch(showError);
    if (existing) await refetch(datasetKey(dataset));
    else await (onCreated ? onCreated(dataset) : navigate(urlOf({ id: dataset, kind: "dataset" })));
  }

  const verb = existing ? "Save" : "Create";
  return (
    <FormDialog
      title={existing ? `Sync settings of ${existing.name}` : "New sync"}
      className="sync-dialog"
      width="min(1180px, 96vw)"
      confirmText={`${verb} and build`}
      whyNot={whyNot}
      onSubmit={() => save(true)}
      other={{ text: verb, onSubmit: () => save(false) }}
      onClose={onClose}
    >
      <div className="sync-form">
        <div className="sync-fields">
          <ConnectionChoice choice={choice} folderId={nearby} />
          {connection?.is_database ? (
            <>
              <TableOrQuery connection={connection} source={source} onOtherTable={mode.forgetColumns} />
              <ModeFields state={mode} />
            </>
          ) : (
            connection && <Pattern connection={connection} source={source} />
          )}
          {/* A file's column has a selector for its type, so only a command puts one here. */}
          {(connection?.is_database || !!definition.as_text?.length) && (
            <FormGroup label="Read as text" helperText="For values that have no place in a type, such as infinity.">
              <ManyField
                label="Read as text"
                placeholder="No columns"
                value={definition.as_text ?? []}
                known={mode.columns}
                open={!mode.columns.length}
                onChange={(as_text) => source.change({ as_text })}
              />
            </FormGroup>
          )}
          {!existing && <NameAndFolder name={name} folderId={nearby} onName={setName} onFolder={setFolder} />}
        </div>
        {connection ? (
          <SourcePreview
            query={preview}
            definition={source.previewed}
            onChange={source.change}
            empty="The first rows will show here."
          />
        ) : (
          <Notice>Choose a connection to see what it holds.</Notice>
        )}
      </div>
      {existing && !existing.sync && (
        <Callout compact intent="warning" role="note">
          The next build replaces the rows of {existing.name} with the source's, and it takes no uploads while it is
          synced. What reads it keeps working.
        </Callout>
      )}
      {losesHistory && (
        <Callout compact intent="warning" role="note">
          After this change, the next build rebuilds {existing.name} from all rows, also if a schedule starts it. Rows
          that the source no longer has are then only in the dataset's history, until retention removes them.
        </Callout>
      )}
    </FormDialog>
  );
}

/** Holds what the sync reads. A query is previewed only on request, since a part of one may be costly. */
function useSource(connection: ConnectionEntry | undefined, first: SyncDefinition) {
  const [chosen, setChosen] = useState(first);
  const [isQuery, setIsQuery] = useState(!!first.query);
  const [askedQuery, ask] = useState(first.query ?? "");
  const { table = "", query = "", as_text, answers } = chosen;
  const files = chosen.files || (connection?.kind === "https" ? "*" : "");
  const restedFiles = useRested(files);
  const [definition, previewed, lack]: [SyncDefinition, SyncDefinition, string] = !connection?.is_database
    ? [{ files, answers, as_text }, { files: restedFiles, answers, as_text }, "Enter a pattern of files."]
    : isQuery
      ? [{ query, as_text }, { query: askedQuery, as_text }, "Write a query."]
      : [{ table, as_text }, { table, as_text }, "Choose a table."];
  return {
    definition,
    previewed,
    isQuery,
    setIsQuery,
    ask,
    change: (change: SyncDefinition) => setChosen((others) => ({ ...others, ...change })),
    whyNot: !(definition.table || definition.query || definition.files)?.trim() && lack,
  };
}

interface SourceProps {
  connection: ConnectionEntry;
  source: ReturnType<typeof useSource>;
}

function TableOrQuery({ connection, source, onOtherTable }: SourceProps & { onOtherTable: () => void }) {
  const { table, query = "" } = source.definition;
  const listing = useListing(connection, "", !source.isQuery);
  function choose(other: string) {
    if (other === table) return;
    source.change({ table: other, as_text: [] });
    onOtherTable();
  }
  return (
    <FormGroup intent="danger" helperText={!source.isQuery && !table && listing.error && errorMessage(listing.error)}>
      <div className="row sync-source">
        <SegmentedControl
          size="small"
          aria-label="Source"
          options={["A table", "A query"].map((value) => ({ value }))}
          value={source.isQuery ? "A query" : "A table"}
          onValueChange={(value) => source.setIsQuery(value === "A query")}
        />
        <span className="grow" />
        {source.isQuery && (
          <GuardedButton
            size="small"
            icon="play"
            text="Preview"
            whyNot={source.whyNot}
            onClick={() => source.ask(query)}
          />
        )}
      </div>
      {source.isQuery ? (
        <QueryBox value={query} onChange={(query) => source.change({ query })} onPreview={source.ask} />
      ) : (
        <OneField
          label="Table"
          value={table || null}
          known={listing.data?.entries.map(({ name, kind }) => ({ name, type: kind })) ?? []}
          noResults={listing.isFetching ? "Asking the source…" : "Type a table's name"}
          onChange={choose}
        />
      )}
    </FormGroup>
  );
}

function Pattern({ connection, source }: SourceProps) {
  const { files = "" } = source.definition;
  const wider = patternLike(files);
  if (connection.kind === "https")
    return <span className="muted">Each build fetches the file, if it has changed.</span>;
  return (
    <>
      <TextField
        label="Files"
        className="connection-code"
        placeholder="daily/*.csv"
        hint="* stands for any part of a name, and ** for any folders."
        value={files}
        onValueChange={(files) => source.change({ files })}
      />
      {wider && (
        <Button
          size="small"
          ellipsizeText
          text={`Take all like it: ${wider}`}
          onClick={() => source.change({ files: wider })}
        />
      )}
      <span className="muted">
        Each build loads the new files, and replaces the rows of those that have changed. Your answers on how to read
        them are remembered.
      </span>
    </>
  );
}
