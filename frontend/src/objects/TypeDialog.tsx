import { Checkbox, InputGroup } from "@blueprintjs/core";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api, data, type Schemas } from "../api/client";
import { useColumns } from "../health/api";
import { FormDialog } from "../health/FormDialog";
import "../health/health.css";
import { PlaceInput } from "../health/inputs";
import { Line } from "../health/RuleFields";
import { MASTER } from "../resources/useDataset";
import { useFolder } from "../resources/useFolder";
import type { Column } from "../table/api";
import { isMoment, isNumber } from "../table/columns";
import { at, type ObjectType, refresh } from "./api";
import { Choose } from "./inputs";
import "./objects.css";

type Property = Schemas["ObjectProperty"];
/** This holds what the user has chosen, by column. Null marks a column that is not a property. */
type Chosen = Map<string, Property | null>;

const canBeEdited = (column: Column) => isNumber(column) || isMoment(column) || /^(string|boolean)$/.test(column.type);

function propertiesOf(columns: Column[], chosen: Chosen, key: string, title: string, byDefault: boolean): Property[] {
  return columns.flatMap((column) => {
    const plain = { column: column.name, label: "", editable: false };
    const entry = chosen.has(column.name) ? chosen.get(column.name) : byDefault ? plain : null;
    if (!entry && column.name !== key && column.name !== title) return [];
    return { ...(entry ?? plain), editable: !!entry?.editable && column.name !== key && canBeEdited(column) };
  });
}

export function NewTypeDialog({ dataset }: { dataset?: string }) {
  const navigate = useNavigate();
  const [backing, setBacking] = useState(dataset ?? null);
  const [name, setName] = useState("");
  const [folder, setFolder] = useFolder(backing);
  const [picked, setPicked] = useState({ key: "", title: "" });
  const [chosen, setChosen] = useState<Chosen>(new Map());
  const columns = useColumns(backing, [MASTER]);
  const names = columns.map((column) => column.name);
  const key = names.includes(picked.key) ? picked.key : names[0];
  const title = names.includes(picked.title) ? picked.title : key;
  const properties = propertiesOf(columns, chosen, key, title, true);

  async function save() {
    const body = { name: name.trim(), folder_id: folder!, backing: backing!, key, title, properties };
    const { id } = await data(api.POST("/api/object-types", { body }));
    await navigate(`/object-types/${id}`);
  }

  return (
    <FormDialog
      title="Define an object type"
      confirmText="Define"
      whyNot={
        (!name.trim() && "Enter a name.") || (!key && "Choose the primary key.") || (!folder && "Choose a folder.")
      }
      onSubmit={save}
    >
      <div className="health-form">
        <Line label="Name">
          <InputGroup
            autoFocus
            aria-label="Name"
            placeholder="Such as Flight Alert"
            value={name}
            onValueChange={setName}
          />
        </Line>
        <Line label="Dataset">
          <PlaceInput label="Backing dataset" kind="dataset" value={backing} onChange={setBacking} />
        </Line>
        <Line label="Folder">
          <PlaceInput label="Folder" kind="folder" value={folder} onChange={setFolder} />
        </Line>
        <Line label="Primary key">
          <Choose label="Primary key" options={names} value={key} onChange={(key) => setPicked({ ...picked, key })} />
        </Line>
        <Line label="Title">
          <Choose label="Title" options={names} value={title} onChange={(title) => setPicked({ ...picked, title })} />
        </Line>
      </div>
      <Properties
        {...{ columns, properties, title }}
        primary={key}
        onChange={(...to) => setChosen(new Map(chosen).set(...to))}
      />
    </FormDialog>
  );
}

export function EditTypeDialog({ type }: { type: ObjectType }) {
  const [backing, setBacking] = useState(type.store.backing?.id ?? null);
  const columns = useColumns(backing, [MASTER]);
  const [title, setTitle] = useState(type.title);
  const [chosen, setChosen] = useState<Chosen>(new Map(type.properties.map((entry) => [entry.column, entry])));
  const properties = propertiesOf(columns, chosen, type.key, title, false);
  const save = () =>
    api
      .PUT("/api/object-types/{id}", { ...at(type.id), body: { title, properties, backing, version: type.version } })
      .then(refresh);
  return (
    <FormDialog
      title={`Definition of ${type.name}`}
      confirmText="Save"
      whyNot={!columns.length && "The dataset has no columns."}
      onSubmit={save}
    >
      <div className="health-form">
        <Line label="Dataset">
          <PlaceInput label="Backing dataset" kind="dataset" value={backing} onChange={setBacking} />
        </Line>
        <Line label="Title">
          <Choose label="Title" options={columns.map((column) => column.name)} value={title} onChange={setTitle} />
        </Line>
      </div>
      {backing !== type.store.backing?.id && (
        <span>
          The dataset needs the key column {type.key}. The edits so far apply to its rows, and its viewers can see their
          history.
        </span>
      )}
      <Properties
        {...{ columns, properties, title }}
        primary={type.key}
        onChange={(...to) => setChosen(new Map(chosen).set(...to))}
      />
    </FormDialog>
  );
}

interface PropertiesProps {
  columns: Column[];
  properties: Property[];
  primary: string;
  title: string;
  onChange: (column: string, property: Property | null) => void;
}

function Properties({ columns, properties, primary, title, onChange }: PropertiesProps) {
  if (!columns.length) return null;
  return (
    <>
      <div className="objects-properties">
        {["Property", "Type", "Label", "Editable"].map((heading) => (
          <b key={heading}>{heading}</b>
        ))}
        {columns.map((column) => {
          const { name } = column;
          const entry = properties.find((entry) => entry.column === name);
          return (
            <div key={name}>
              <Checkbox
                className="ellipsis"
                label={name}
                checked={!!entry}
                disabled={name === primary || name === title}
                onChange={() => onChange(name, entry ? null : { column: name })}
              />
              <span className="muted ellipsis">{column.type}</span>
              <InputGroup
                size="small"
                aria-label={`Label of ${name}`}
                placeholder={name}
                disabled={!entry}
                value={entry?.label ?? ""}
                onValueChange={(label) => onChange(name, { ...entry!, label })}
              />
              <Checkbox
                aria-label={`${name} is editable`}
                checked={!!entry?.editable}
                disabled={!entry || name === primary || !canBeEdited(column)}
                onChange={({ target }) => onChange(name, { ...entry!, editable: target.checked })}
              />
            </div>
          );
        })}
      </div>
      <span className="muted">
        A type with an editable property gets a writeback dataset in its folder. That has all the columns, so only those
        who can view the backing dataset can view it.
      </span>
    </>
  );
}
