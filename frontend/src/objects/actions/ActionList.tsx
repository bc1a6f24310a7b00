import { Button, Icon, Tag } from "@blueprintjs/core";
import { useState } from "react";

import { api } from "../../api/client";
import { FormDialog } from "../../health/FormDialog";
import { openDialog } from "../../ui/dialogs";
import { type Action, at, type ObjectType, refresh } from "../api";
import { ActionBuilder } from "./ActionBuilder";

const isGranted = (action: Action) => !!(action.users?.length || action.groups?.length);

export function ActionList({ type }: { type: ObjectType }) {
  const [building, setBuilding] = useState<Action | "new">();
  if (building) {
    return (
      <ActionBuilder
        type={type}
        action={building === "new" ? undefined : building}
        onClose={() => setBuilding(undefined)}
      />
    );
  }
  const remove = ({ id, form }: Action) =>
    openDialog(
      <FormDialog
        danger
        title={`Delete ${form.name}`}
        confirmText="Delete"
        onSubmit={() => api.DELETE("/api/actions/{id}", at(id)).then(refresh)}
      >
        <span>The edits that it made stay.</span>
      </FormDialog>,
    );
  return (
    <>
      <div className="row">
        <span className="muted grow">
          An action is a form whose rules change objects and links, all or nothing. It can be granted to people who are
          not editors.
        </span>
        {type.role !== "viewer" && <Button icon="plus" text="New action" onClick={() => setBuilding("new")} />}
      </div>
      <section aria-label="Actions">
        {type.actions.map((action) => (
          <div key={action.id} className="objects-line row">
            <Icon icon="take-action" size={14} className="muted" />
            <b>{action.form.name}</b>
            {action.problem && <Tag minimal intent="danger" htmlTitle={action.problem} children={action.problem} />}
            <span className="muted grow ellipsis">{action.form.description}</span>
            <span className="muted ellipsis">For {["editors", ...action.users!, ...action.groups!].join(", ")}</span>
            {(type.role === "owner" || (type.role === "editor" && !isGranted(action))) && (
              <>
                <Button
                  variant="minimal"
                  size="small"
                  icon="edit"
                  aria-label={`Edit ${action.form.name}`}
                  onClick={() => setBuilding(action)}
                />
                <Button
                  variant="minimal"
                  size="small"
                  icon="trash"
                  aria-label={`Delete ${action.form.name}`}
                  onClick={() => remove(action)}
                />
              </>
            )}
          </div>
        ))}
      </section>
    </>
  );
}
