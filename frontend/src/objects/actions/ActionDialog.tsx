import { Button, Menu, MenuItem } from "@blueprintjs/core";
import { Fragment, useState } from "react";

import { api } from "../../api/client";
import { FormDialog } from "../../health/FormDialog";
import { openDialog } from "../../ui/dialogs";
import { Popover } from "../../ui/Popover";
import { type Action, applied, at, type Found, renewed, type Values } from "../api";
import type { Selection } from "../EditDialogs";
import { ObjectPicker, ValueInput } from "../inputs";
import { takesObjects } from "./form";

const MAX_BUTTONS = 2;

export function ActionButtons(selection: Selection) {
  const items = selection.type.actions
    .filter((action) => action.can_submit)
    .map((action) => ({
      icon: "take-action" as const,
      text: action.form.name,
      onClick: () => openDialog(<ActionDialog action={action} {...selection} />),
    }));
  if (items.length <= MAX_BUTTONS) return items.map((item) => <Button key={item.text} {...item} />);
  return (
    <Popover
      placement="bottom-end"
      animation="minimal"
      content={
        <Menu
          children={items.map((item) => (
            <MenuItem key={item.text} {...item} />
          ))}
        />
      }
    >
      <Button icon="take-action" endIcon="caret-down" text="Actions" />
    </Popover>
  );
}

/** The selected objects fill the first parameter that can take them. */
function ActionDialog({ action: { id, form }, type, objects: selected, onDone }: Selection & { action: Action }) {
  const parameters = form.parameters ?? [];
  const first = parameters.find(
    (entry) =>
      entry.object_type === type.id && (entry.type === "objects" || (entry.type === "object" && selected.length === 1)),
  );
  const firstValue = parameters.find((entry) => !takesObjects(entry));
  const [chosen, setChosen] = useState<Record<string, Found[]>>(first ? { [first.name]: selected } : {});
  const [values, setValues] = useState<Values>({});
  function submit() {
    const versions = Object.entries(chosen).map(([name, found]) => [
      name,
      found.map(({ key, version }) => ({ key, version })),
    ]);
    const body = { values, objects: Object.fromEntries(versions) };
    return applied(api.POST("/api/actions/{id}/submit", { ...at(id), body }), `${form.name}: done.`).then(
      onDone,
      (error) => {
        setChosen((now) =>
          Object.fromEntries(Object.entries(now).map(([name, found]) => [name, renewed(found, error)])),
        );
        throw error;
      },
    );
  }
  return (
    <FormDialog title={form.name} confirmText="Submit" onSubmit={submit}>
      {form.description && <span className="muted">{form.description}</span>}
      <div className="objects-fields">
        {parameters.map(({ name, type = "string", object_type, required, choices }) => (
          <Fragment key={name}>
            <span className="muted">
              {name} {!required && "(optional)"}
            </span>
            {type.startsWith("object") ? (
              <ObjectPicker
                label={name}
                type={object_type!}
                single={type === "object"}
                chosen={chosen[name] ?? []}
                onChange={(found) => setChosen({ ...chosen, [name]: found })}
              />
            ) : (
              <ValueInput
                autoFocus={name === firstValue?.name}
                label={name}
                type={type}
                choices={choices}
                value={values[name]}
                onChange={(text) => setValues({ ...values, [name]: text })}
              />
            )}
          </Fragment>
        ))}
      </div>
    </FormDialog>
  );
}
