import { Callout, Checkbox, FormGroup, Radio, RadioGroup } from "@blueprintjs/core";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api, data } from "../api/client";
import { refetch } from "../api/refetch";
import { useColumns } from "../health/api";
import { FormDialog } from "../health/FormDialog";
import { PlaceInput } from "../health/inputs";
import { urlOf } from "../resources/kinds";
import { datasetKey, MASTER } from "../resources/useDataset";
import { useFolder } from "../resources/useFolder";
import { useResource } from "../resources/useResource";
import { ManyField } from "../ui/pickers";
import { errorMessage, showError } from "../ui/toast";
import { build, type ConnectionEntry, type Transfer, useDestination, useRested } from "./api";
import { ConnectionChoice, useChosenConnection } from "./ConnectionChoice";
import { NameAndFolder, TextField } from "./Field";
import { describeTakingOver, isForeign } from "./takingOver";

interface Props {
  /** Without this export to change, the dialog makes a new one. */
  existing?: Transfer;
  connection?: ConnectionEntry;
  dataset?: string;
}

export const takesExports = ({ kind }: ConnectionEntry) => kind !== "https";

export function ExportDialog({ existing, ...props }: Props) {
  const navigate = useNavigate();
  const first = existing?.export ?? {};
  const choice = useChosenConnection(props.connection ?? existing?.connection, takesExports);
  const connection = choice.chosen;
  const [sent, setSent] = useState(props.dataset ?? existing?.sent?.id ?? null);
  const sentName = useResource(sent ?? undefined).data?.name ?? "";
  const columns = useColumns(sent, [MASTER]);
  const [folderId, setFolder] = useFolder(sent ?? connection?.id);
  const [typed, setTyped] = useState({ table: first.table || undefined, file: first.file || undefined });
  const [typedName, setName] = useState<string>();
  const [isUpsert, setUpsert] = useState(!!first.key?.length);
  const [pickedKey, setKey] = useState(first.key ?? []);
  const [forSpreadsheets, setForSpreadsheets] = useState(!!first.for_spreadsheets);
  const [agreedTo, agree] = useState("");

  const table = typed.table ?? sentName.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "_");
  const file = typed.file ?? (sentName && `${sentName}.parquet`);
  const isCsv = /\.csv$/i.test(file.trim());
  const key = isUpsert ? pickedKey : [];
  const definition = connection?.is_database
    ? { table: table.trim(), key }
    : { file: file.trim(), for_spreadsheets: isCsv && forSpreadsheets };
  const name = typedName ?? (sentName && connection ? `${sentName} to ${connection.name}` : "");

  const looked = useRested(definition.table ?? "");
  const destination = useDestination(connection, connection?.is_database ? looked : "", existing?.dataset);
  const isLooking = !!definition.table && (looked !== definition.table || destination.isFetching);
  const found = isLooking ? undefined : destination.data;
  // An agreement holds for one table, and one way of writing to it.
  const target = JSON.stringify([connection?.id, connection?.version, definition.table, isUpsert]);
  const before = JSON.stringify([
    existing?.connection?.id,
    existing?.connection?.version,
    first.table,
    !!first.key?.length,
  ]);
  const mustAsk = isForeign(found) && !(existing?.has_taken_over && target === before);
  const asked = mustAsk && describeTakingOver(looked, isUpsert, found!);

  const whyNot =
    (!sent && "Choose a dataset.") ||
    (!connection && "Choose a connection.") ||
    (!(definition.table || definition.file) && `Name the ${connection?.is_database ? "table" : "file"}.`) ||
    (connection?.is_database && isUpsert && !key.length && "Choose a key.") ||
    (isLooking && "The destination is being looked at.") ||
    (mustAsk && agreedTo !== target && "Agree to write to the table that is there, or name another.") ||
    (!existing && !name.trim() && "Enter a name.");

  async function save(sends: boolean) {
    const place = existing
      ? { dataset_id: existing.dataset, version: existing.version }
      : { folder_id: folderId, name: name.trim() };
    const body = { ...place, connection: connection!.id, sent: sent!, definition, takes_over: mustAsk };
    const { dataset } = await data(api.POST("/api/exports", { body }));
    if (sends) await build(dataset).catch(showError);
    if (existing) await refetch(datasetKey(dataset));
    else await navigate(urlOf({ id: dataset, kind: "dataset" }));
  }

  const verb = existing ? "Save" : "Create";
  return (
    <FormDialog
      title={existing ? `Settings of ${existing.name}` : "New export"}
      className="export-dialog"
      confirmText={`${verb} and send`}
      whyNot={whyNot}
      onSubmit={() => save(true)}
      other={{ text: verb, onSubmit: () => save(false) }}
    >
      <FormGroup label="Dataset" helperText="Only what is on master is sent.">
        <PlaceInput label="Dataset to send" kind="dataset" value={sent} onChange={setSent} />
      </FormGroup>
      <ConnectionChoice choice={choice} folderId={folderId} />
      {connection?.is_database ? (
        <>
          <TextField
            label="Table"
            className="connection-code"
            placeholder="schema.table"
            intent={!isLooking && destination.error ? "danger" : "none"}
            hint={
              isLooking
                ? "Looking there…"
                : destination.error
                  ? errorMessage(destination.error)
                  : found && stateOf(found)
            }
            value={table}
            onValueChange={(table) => setTyped({ ...typed, table })}
          />
          <RadioGroup
            className="connection-modes"
            selectedValue={String(isUpsert)}
            onChange={(event) => setUpsert(event.currentTarget.value === "true")}
          >
            <Radio value="false">
              <span>Replace</span>
              <div className="muted">The table ends up with just the dataset's rows.</div>
            </Radio>
            <Radio value="true">
              <span>Upsert by key</span>
              <div className="muted">Rows with the same key are updated, new ones are added, and the others stay.</div>
            </Radio>
          </RadioGroup>
          {isUpsert && (
            <FormGroup label="Key">
              <ManyField label="Key" value={key} known={columns} open={!columns.length} onChange={setKey} />
            </FormGroup>
          )}
          {asked && (
            <Callout compact intent="warning" role="note">
              <p>{asked.warning}</p>
              <Checkbox
                label={asked.consent}
                checked={agreedTo === target}
                onChange={({ target: { checked } }) => agree(checked ? target : "")}
              />
            </Callout>
          )}
        </>
      ) : (
        connection && (
          <TextField
            label="File"
            className="connection-code"
            hint="It ends in .parquet or .csv. Each send replaces the file of that name, whoever made it."
            value={file}
            onValueChange={(file) => setTyped({ ...typed, file })}
          />
        )
      )}
      {connection && !connection.is_database && isCsv && (
        <Checkbox checked={forSpreadsheets} onChange={(event) => setForSpreadsheets(event.target.checked)}>
          Write it for spreadsheets
          <div className="muted">Text that a spreadsheet would take for a formula is escaped.</div>
        </Checkbox>
      )}
      {!existing && <NameAndFolder name={name} folderId={folderId} onName={setName} onFolder={setFolder} />}
    </FormDialog>
  );
}

const stateOf = ({ exists, is_own }: { exists: boolean; is_own?: boolean }) =>
  !exists
    ? "There is no such table yet. The first send creates it."
    : is_own
      ? "This export created the table."
      : "The table exists.";
