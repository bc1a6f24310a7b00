import { Button, Checkbox, Menu, MenuItem } from "@blueprintjs/core";
import { Fragment, useState } from "react";

import type { Schemas } from "../api/client";
import { FormDialog } from "../health/FormDialog";
import { openDialog } from "../ui/dialogs";
import { Popover } from "../ui/Popover";
import { countOf } from "../ui/time";
import { edit, type Found, type ObjectType, renewed, type Values } from "./api";
import { ObjectPicker, ValueInput } from "./inputs";
import { type End, endsOf, setLinks } from "./links";

const NONE_LEFT = "None of them exists any more.";

export interface Selection {
  type: ObjectType;
  objects: Found[];
  onDone?: () => void;
}

const named = (objects: Found[]) => (objects.length === 1 ? objects[0].title : countOf(objects.length, "object"));

/** Makes one edit of each selected object. After a conflict, the next try is based on what they are now. */
function useEditOfEach({ type, objects: selected, onDone }: Selection) {
  const [objects, setObjects] = useState(selected);
  function editEach(change: Pick<Schemas["ObjectEdit"], "operation" | "values">, message: string) {
    const edits = objects.map(({ key, version }) => ({ ...change, key, version }));
    return edit(type, edits, message).then(onDone, (error) => {
      setObjects(renewed(objects, error));
      throw error;
    });
  }
  return { objects, editEach };
}

export function CreateDialog({ type, onCreated }: { type: ObjectType; onCreated: (key: string) => void }) {
  const [all, setValues] = useState<Values>({});
  const primary = type.key;
  const { [primary]: key, ...values } = all;
  async function save() {
    await edit(type, [{ operation: "create", key: key!, values }], `Created ${type.name} ${key}.`);
    onCreated(key!);
  }
  return (
    <FormDialog
      title={`New ${type.name}`}
      confirmText="Create"
      whyNot={!key && "Enter the primary key."}
      onSubmit={save}
    >
      <div className="objects-fields">
        {type.properties
          .filter(({ column, editable }) => editable || column === type.key)
          .map(({ column, label, type }) => (
            <Fragment key={column}>
              <span className="muted">
                {label} {column === primary && "(key)"}
              </span>
              <ValueInput
                autoFocus={column === primary}
                label={label!}
                type={type}
                value={all[column]}
                onChange={(text) => setValues({ ...all, [column]: text })}
              />
            </Fragment>
          ))}
      </div>
    </FormDialog>
  );
}

export function BulkEditDialog(selection: Selection) {
  const { objects, editEach } = useEditOfEach(selection);
  const [values, setValues] = useState<Values>({});
  function toggle(column: string) {
    const { [column]: value, ...others } = values;
    setValues(value === undefined ? { ...others, [column]: null } : others);
  }
  return (
    <FormDialog
      title={`Edit ${named(objects)}`}
      confirmText="Save"
      whyNot={objects.length ? !Object.keys(values).length && "Nothing has changed." : NONE_LEFT}
      onSubmit={() => editEach({ operation: "modify", values }, `Edited ${named(objects)}.`)}
    >
      <span className="muted">Only the ticked properties change. An empty one becomes null.</span>
      <div className="objects-fields">
        {selection.type.properties
          .filter(({ editable }) => editable)
          .map(({ column, label, type }) => (
            <Fragment key={column}>
              <Checkbox
                label={label}
                aria-label={`Change ${label}`}
                checked={column in values}
                onChange={() => toggle(column)}
              />
              <ValueInput
                label={label!}
                type={type}
                value={values[column]}
                onChange={(text) => setValues({ ...values, [column]: text })}
              />
            </Fragment>
          ))}
      </div>
    </FormDialog>
  );
}

export function DeleteDialog(selection: Selection) {
  const { objects, editEach } = useEditOfEach(selection);
  return (
    <FormDialog
      danger
      title={`Delete ${named(objects)}`}
      confirmText="Delete"
      whyNot={!objects.length && NONE_LEFT}
      onSubmit={() => editEach({ operation: "delete" }, `Deleted ${named(objects)}.`)}
    >
      <span>The backing dataset keeps its rows. The writeback dataset loses them when it is next built.</span>
    </FormDialog>
  );
}

export function ResetCreatedDialog(selection: Selection) {
  const { objects, editEach } = useEditOfEach(selection);
  return (
    <FormDialog
      danger
      title={`Reset ${named(objects)}`}
      confirmText="Reset"
      whyNot={!objects.length && NONE_LEFT}
      onSubmit={() => editEach({ operation: "reset" }, "Reset to the source.")}
    >
      <span>It was created by an edit. Resetting deletes it, unless the backing dataset has a row with its key.</span>
    </FormDialog>
  );
}

export function LinkObjectsDialog({ objects, onDone, end, linked }: Selection & { end: End; linked: boolean }) {
  const [others, setOthers] = useState<Found[]>([]);
  const verb = linked ? "Link" : "Unlink";
  return (
    <FormDialog
      title={`${verb} ${named(objects)}`}
      confirmText={verb}
      whyNot={!others.length && "Choose an object."}
      onSubmit={() => setLinks(end, objects, others, linked).then(onDone)}
    >
      <span className="muted">
        {linked ? "To" : "From"} {end.other.name}, by {end.link.name}
      </span>
      <ObjectPicker
        label={end.other.name}
        type={end.other.id}
        single={end.single}
        chosen={others}
        onChange={setOthers}
      />
    </FormDialog>
  );
}

export function LinkMenu(selection: Selection) {
  const ends = endsOf(selection.type).filter(({ link }) => link.can_edit);
  if (!ends.length) return null;
  const items = ends.flatMap((end) =>
    [true, false].map((linked) => (
      <MenuItem
        key={`${end.id} ${linked}`}
        icon={linked ? "link" : "unlink"}
        text={`${linked ? "Link to" : "Unlink from"} ${end.other.name}`}
        label={end.link.name}
        onClick={() => openDialog(<LinkObjectsDialog {...selection} end={end} linked={linked} />)}
      />
    )),
  );
  return (
    <Popover content={<Menu>{items}</Menu>} placement="bottom-end" animation="minimal">
      <Button variant="minimal" icon="link" endIcon="caret-down" text="Links" />
    </Popover>
  );
}
