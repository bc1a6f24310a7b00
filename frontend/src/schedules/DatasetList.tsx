import { Button, Tag } from "@blueprintjs/core";
import { useState } from "react";

import { ResourcePicker } from "../resources/picker/ResourcePicker";
import { formatCount } from "../ui/time";
import { type Names, UNNAMED } from "./schedules";

const SHOWN = 30;

/** This holds the names that a form knows, and the datasets selected on the graph beside it. */
export interface Picking {
  names: Names;
  learn: (names: Names) => void;
  selection?: Names;
}

interface Props {
  label: string;
  ids: string[];
  empty: string;
  picking: Picking;
  onChange: (ids: string[]) => void;
}

export function DatasetList({ label, ids, empty, picking: { names, learn, selection = {} }, onChange }: Props) {
  const [isPicking, setPicking] = useState(false);
  const [showsAll, setShowsAll] = useState(false);
  const small = { size: "small", variant: "minimal" } as const;

  function add(added: Names) {
    learn(added);
    onChange([...new Set([...ids, ...Object.keys(added)])]);
    setPicking(false);
  }

  return (
    <div className="schedule-line" role="group" aria-label={label}>
      {ids.length === 0 && <span className="muted">{empty}</span>}
      {ids.slice(0, showsAll ? undefined : SHOWN).map((id) => (
        <Tag key={id} minimal onRemove={() => onChange(ids.filter((other) => other !== id))}>
          {names[id] ?? UNNAMED}
        </Tag>
      ))}
      {!showsAll && ids.length > SHOWN && (
        <Button {...small} text={`${formatCount(ids.length - SHOWN)} more`} onClick={() => setShowsAll(true)} />
      )}
      <Button {...small} icon="plus" text="Add" onClick={() => setPicking(true)} />
      {Object.keys(selection).some((id) => !ids.includes(id)) && (
        <Button {...small} icon="select" text="Add the selection" onClick={() => add(selection)} />
      )}
      {isPicking && (
        <ResourcePicker
          multiple
          title={label}
          kinds={["dataset"]}
          confirmText="Add"
          onPick={(picked) => add(Object.fromEntries(picked.map(({ id, name }) => [id, name])))}
          onClose={() => setPicking(false)}
        />
      )}
    </div>
  );
}
