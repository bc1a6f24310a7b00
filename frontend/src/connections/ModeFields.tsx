import { FormGroup, Radio, RadioGroup } from "@blueprintjs/core";
import { useState } from "react";

import { ManyField, OneField } from "../ui/pickers";
import type { Preview, SyncDefinition } from "./api";
import { type Mode, modeOf, MODES, suggestCursor, suggestKey } from "./syncs";

/** Holds a sync's mode. Its cursor and its key follow the suggestions until the user picks them. */
export function useMode(first: SyncDefinition, preview: Preview | undefined) {
  const [mode, setMode] = useState(modeOf(first));
  // The column that suits one mode would miss rows in the other.
  const [cursors, setCursors] = useState<Partial<Record<Mode, string>>>({ [mode]: first.cursor || undefined });
  const [pickedKey, setKey] = useState(first.key?.length ? first.key : undefined);
  const { columns = [], primary_key = [] } = preview ?? {};
  const cursor = mode === "whole" ? "" : (cursors[mode] ?? suggestCursor(mode, columns, primary_key) ?? "");
  const key = mode === "changed" ? (pickedKey ?? suggestKey(columns, primary_key)) : [];
  return {
    mode,
    setMode,
    columns,
    cursor,
    setCursor: (name: string) => setCursors({ ...cursors, [mode]: name }),
    key,
    setKey,
    forgetColumns() {
      setCursors({});
      setKey(undefined);
    },
    whyNot:
      (mode !== "whole" && !cursor && "Choose a cursor.") || (mode === "changed" && !key.length && "Choose a key."),
  };
}

const CURSOR_HINTS = {
  new: "A column that grows with each new row, such as an id or the time of creation.",
  changed: "A column that grows with each change of a row, such as updated_at.",
};

export function ModeFields({ state }: { state: ReturnType<typeof useMode> }) {
  const { mode, columns, cursor, key } = state;
  return (
    <>
      <RadioGroup
        className="connection-modes"
        selectedValue={mode}
        onChange={(event) => state.setMode(event.currentTarget.value as Mode)}
      >
        {Object.entries(MODES).map(([value, { label, hint }]) => (
          <Radio key={value} value={value}>
            <span>{label}</span>
            <div className="muted">{hint}</div>
          </Radio>
        ))}
      </RadioGroup>
      {mode !== "whole" && (
        <FormGroup label="Cursor" helperText={CURSOR_HINTS[mode]}>
          <OneField
            label="Cursor"
            value={cursor || null}
            known={columns.filter((column) => column.can_be_cursor)}
            noResults="Type a column's name"
            onChange={state.setCursor}
          />
        </FormGroup>
      )}
      {mode === "changed" && (
        <FormGroup label="Key" helperText="The columns that tell one row from another.">
          <ManyField label="Key" value={key} known={columns} open={!columns.length} onChange={state.setKey} />
        </FormGroup>
      )}
    </>
  );
}
