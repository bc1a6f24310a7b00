import {
  Button,
  Callout,
  Checkbox,
  Dialog,
  DialogBody,
  DialogFooter,
  FormGroup,
  HTMLSelect,
  InputGroup,
} from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { useNavigate } from "react-router";

import { api, ApiError, data, type Schemas } from "../api/client";
import { closeDialog } from "../ui/dialogs";
import { GuardedButton } from "../ui/GuardedButton";
import { countOf } from "../ui/time";
import { errorMessage } from "../ui/toast";
import { BindInputs } from "./BindInputs";
import "./exchange.css";
import { encoded, pathOf, worthSending } from "./importFiles";

export function ImportDialog({ folderId }: { folderId: string }) {
  const [imported, setImported] = useState<Schemas["ImportOut"]>();
  return (
    <Dialog isOpen title="Import a workbook" onClose={closeDialog} className="exchange-dialog">
      {imported ? <Report imported={imported} /> : <Choose folderId={folderId} onImported={setImported} />}
    </Dialog>
  );
}

function Choose({ folderId, onImported }: { folderId: string; onImported: (made: Schemas["ImportOut"]) => void }) {
  const [files, setFiles] = useState<File[]>([]);
  const [name, setName] = useState("");
  const [ownFolder, setOwnFolder] = useState(true);
  const [choices, setChoices] = useState<string[]>([]);
  const [choice, setChoice] = useState<string>();
  const zipInput = useRef<HTMLInputElement>(null);
  const folderInput = useRef<HTMLInputElement>(null);
  const datasetsFolder = `${name.trim()} datasets`;
  const importing = useMutation({
    async mutationFn() {
      const sent = await Promise.all(worthSending(files).map(encoded));
      const body = { name: name.trim(), folder_id: folderId, files: sent, choice };
      return data(api.POST("/api/imports", { body: { ...body, datasets_folder: ownFolder ? datasetsFolder : "" } }));
    },
    onSuccess: (made) => onImported(made),
    onError(error) {
      const offered = error instanceof ApiError && (error.body.choices as string[] | undefined);
      if (!offered) return;
      setChoices(offered);
      choose(offered[0]);
    },
    meta: { showsItsOwnError: true },
  });

  function take(picked: FileList | null) {
    if (!picked?.length) return;
    setFiles([...picked]);
    setName(
      pathOf(picked[0])
        .split("/")[0]
        .replace(/\.zip$/i, ""),
    );
    setChoices([]);
    setChoice(undefined);
    importing.reset();
  }

  function choose(path: string) {
    setChoice(path);
    if (path !== ".") setName(path.split("/").at(-1)!);
  }

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (!importing.isPending) importing.mutate();
      }}
    >
      <DialogBody>
        <p>
          An export is a folder with <code>pipeline.py</code>, <code>pipeline.sql</code> and <code>pipeline.R</code>.
          Importing runs none of its code.
        </p>
        <p className="row">
          <Button icon="folder-open" text="Choose a folder…" onClick={() => folderInput.current?.click()} />
          <Button icon="compressed" text="Choose a zip…" onClick={() => zipInput.current?.click()} />
          <span className="muted ellipsis">{files.length > 0 && pathOf(files[0]).split("/")[0]}</span>
          <input
            hidden
            ref={folderInput}
            type="file"
            aria-label="Folder to import"
            {...{ webkitdirectory: "" }}
            onChange={(event) => take(event.target.files)}
          />
          <input
            hidden
            ref={zipInput}
            type="file"
            aria-label="Zip to import"
            accept=".zip"
            onChange={(event) => take(event.target.files)}
          />
        </p>
        {choices.length > 0 && (
          <FormGroup label="Export" labelFor="import-choice">
            <HTMLSelect
              id="import-choice"
              fill
              options={choices}
              value={choice}
              onChange={(event) => choose(event.target.value)}
            />
          </FormGroup>
        )}
        {files.length > 0 && (
          <>
            <FormGroup label="Name" labelFor="import-name">
              <InputGroup id="import-name" autoComplete="off" value={name} onValueChange={setName} />
            </FormGroup>
            <Checkbox
              label={`Put its datasets in a new folder, “${datasetsFolder}”`}
              checked={ownFolder}
              onChange={(event) => setOwnFolder(event.target.checked)}
            />
          </>
        )}
        {importing.error && (
          <Callout compact role="alert" intent={choices.length ? "warning" : "danger"}>
            {errorMessage(importing.error)}
          </Callout>
        )}
      </DialogBody>
      <DialogFooter
        actions={
          <>
            <Button text="Cancel" onClick={closeDialog} />
            <GuardedButton
              type="submit"
              intent="primary"
              text="Import"
              whyNot={(!files.length && "Choose a zip or a folder.") || (!name.trim() && "Enter a name.")}
              loading={importing.isPending}
            />
          </>
        }
      />
    </form>
  );
}

function Report({ imported }: { imported: Schemas["ImportOut"] }) {
  const navigate = useNavigate();
  function open() {
    closeDialog();
    void navigate(`/workbooks/${imported.id}`);
  }
  return (
    <>
      <DialogBody>
        <Callout compact intent="success">
          Imported {countOf(imported.nodes, "node")}.
        </Callout>
        {imported.placeholders + imported.linked.length > 0 && (
          <>
            <h3>Inputs</h3>
            <BindInputs workbook={imported.id} branch="master" linked={imported.linked} />
          </>
        )}
        {imported.notes.length > 0 && (
          <>
            <h3>What was guessed</h3>
            <ul className="exchange-notes" aria-label="What was guessed">
              {imported.notes.map((note, index) => (
                <li key={index}>{note}</li>
              ))}
            </ul>
          </>
        )}
      </DialogBody>
      <DialogFooter actions={<Button intent="primary" text="Open workbook" onClick={open} />} />
    </>
  );
}
