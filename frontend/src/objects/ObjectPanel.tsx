import { Button, Callout, Icon } from "@blueprintjs/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Fragment, useState } from "react";

import { api, ApiError, queryClient } from "../api/client";
import { live } from "../api/liveQuery";
import { KINDS } from "../resources/kinds";
import { Waiting } from "../table/Notice";
import { openDialog } from "../ui/dialogs";
import { LeavingGuard } from "../ui/LeavingGuard";
import { Refusal } from "../ui/Refusal";
import { ActionButtons } from "./actions/ActionDialog";
import { canEdit, edit, type Found, OBJECTS, type ObjectType, type Values } from "./api";
import { DeleteDialog, ResetCreatedDialog } from "./EditDialogs";
import { History } from "./History";
import { Value, ValueInput } from "./inputs";
import { Linked } from "./Linked";
import { endsOf } from "./links";

export function ObjectPanel({
  type,
  objectKey: key,
  onClose,
}: {
  type: ObjectType;
  objectKey: string;
  onClose: () => void;
}) {
  const queryKey = [OBJECTS, "object", type.id, key];
  const query = useQuery({
    queryKey,
    queryFn: live(() =>
      api.GET("/api/object-types/{id}/object", { params: { path: { id: type.id }, query: { key } } }),
    ),
  });
  const refusal = query.error instanceof ApiError ? query.error : undefined;
  const object = refusal ? undefined : query.data;
  const resetting = useMutation({
    mutationFn: ({ key, version }: Found) => edit(type, [{ operation: "reset", key, version }], "Reset to the source."),
  });
  return (
    <aside className="objects-panel" aria-label="Object">
      <h3 className="row">
        <Icon icon="box" color={KINDS.object_type.color} />
        <span className="grow ellipsis">{object?.title ?? key}</span>
        {object && canEdit(type) && (
          <>
            {object.edited.length > 0 && (
              <Button
                variant="minimal"
                icon="reset"
                aria-label="Reset to source"
                title="Drop its edits, and follow the source again"
                onClick={() =>
                  object.created
                    ? openDialog(<ResetCreatedDialog type={type} objects={[object]} />)
                    : resetting.mutate(object)
                }
              />
            )}
            <Button
              variant="minimal"
              icon="trash"
              aria-label="Delete object"
              title="Delete"
              onClick={() => openDialog(<DeleteDialog type={type} objects={[object]} />)}
            />
          </>
        )}
        <Button variant="minimal" icon="cross" aria-label="Close" onClick={onClose} />
      </h3>
      {refusal && <Callout compact>{refusal.message}</Callout>}
      {!object && !refusal && <Waiting error={query.error} retry={query.refetch} />}
      {object && (
        <>
          <div className="row">
            <ActionButtons type={type} objects={[object]} />
          </div>
          <PropertyForm
            type={type}
            object={object}
            latest={() => queryClient.getQueryData<Found>(queryKey) ?? object}
          />
          {endsOf(type).map((end) => (
            <Linked key={end.id} type={type} object={object} end={end} />
          ))}
        </>
      )}
      <section>
        <h4>History</h4>
        <History id={type.id} type={type} objectKey={object?.key ?? key} />
      </section>
    </aside>
  );
}

/** A draft holds what was typed, and the object as it was when the typing began. */
interface Draft {
  base: Found;
  values: Values;
}

/** A save may end before the form has been drawn with its result, so `latest` reads the object as it is now. */
function PropertyForm({ type, object, latest }: { type: ObjectType; object: Found; latest: () => Found }) {
  const [draft, setDraft] = useState<Draft>();
  const saving = useMutation({
    mutationFn: ({ base: { key, version }, values }: Draft) =>
      edit(type, [{ operation: "modify", key, version, values }], "Saved."),
    onSuccess: (_, sent) =>
      setDraft((now) => {
        const typedSince = Object.entries(now?.values ?? {}).filter(([name, text]) => text !== sent.values[name]);
        return typedSince.length ? { base: latest(), values: Object.fromEntries(typedSince) } : undefined;
      }),
    meta: { showsItsOwnError: true },
  });
  const newer = saving.error instanceof ApiError ? (saving.error.body.current as Found | undefined) : undefined;

  function change(column: string, text: string | null) {
    const { base, values } = draft ?? { base: object, values: {} };
    const changed = Object.entries({ ...values, [column]: text }).filter(
      ([name, text]) => text !== object.values[name],
    );
    setDraft(changed.length ? { base, values: Object.fromEntries(changed) } : undefined);
  }

  function discard() {
    setDraft(undefined);
    saving.reset();
  }

  return (
    <form
      aria-label="Properties"
      onSubmit={(event) => {
        event.preventDefault();
        if (draft && !saving.isPending) saving.mutate({ ...draft, base: newer ?? draft.base });
      }}
    >
      <div className="objects-fields">
        {type.properties.map(({ column, label, editable, type: kind }) => (
          <Fragment key={column}>
            <span
              className="muted"
              data-edited={object.edited.includes(column)}
              title={object.edited.includes(column) ? "Edited, so it no longer follows the source" : column}
            >
              {label}
            </span>
            {editable && canEdit(type) ? (
              <ValueInput
                label={label!}
                type={kind}
                value={{ ...object.values, ...draft?.values }[column]}
                onChange={(text) => change(column, text)}
              />
            ) : (
              <span className="objects-value">
                <Value text={object.values[column]} />
              </span>
            )}
          </Fragment>
        ))}
      </div>
      {draft && newer ? (
        <Callout compact intent="warning" role="alert">
          It has changed since you began, so your edit was not saved.
          {type.properties
            .filter(({ column }) => newer.values[column] !== draft.base.values[column])
            .map(({ column, label }) => (
              <div key={column}>
                {label} is now <b children={<Value text={newer.values[column]} />} />
              </div>
            ))}
        </Callout>
      ) : (
        draft && <Refusal error={saving.error} />
      )}
      {draft && (
        <div className="row">
          <span className="grow" />
          <Button text="Discard" onClick={discard} />
          <Button
            type="submit"
            intent="primary"
            text={newer ? "Save mine anyway" : "Save"}
            loading={saving.isPending}
          />
        </div>
      )}
      <LeavingGuard isChanged={Boolean(draft)} isSaving={saving.isPending}>
        Your changes to {object.title} are not saved.
      </LeavingGuard>
    </form>
  );
}
