import { Button, HTMLSelect, InputGroup, TextArea } from "@blueprintjs/core";
import { useId, useState } from "react";

import { ResourcePicker } from "../resources/picker/ResourcePicker";
import { useResource } from "../resources/useResource";
import type { Column } from "../table/api";
import { readNumber } from "../ui/numbers";

interface Props<Value> {
  label: string;
  value: Value | null | undefined;
  onChange: (value: Value | null) => void;
}

/** A browser's own number field drops what it does not expect, and so turns 1,5 into 15. */
export function NumberInput({ label, value, onChange }: Props<number>) {
  // What is typed, such as "-" or "1e", may not be a number yet.
  const [text, setText] = useState(String(value ?? ""));
  const [problem, setProblem] = useState("");
  return (
    <InputGroup
      className="health-number"
      inputMode="decimal"
      aria-label={label}
      intent={problem ? "danger" : "none"}
      title={problem}
      // A problem keeps the field's form from being sent.
      inputRef={(input) => input?.setCustomValidity(problem)}
      value={text}
      onValueChange={(typed) => {
        const read = typed.trim() ? readNumber(typed) : null;
        const isRead = read === null || typeof read === "number";
        setText(typed);
        setProblem(isRead ? "" : read.problem);
        if (isRead) onChange(read);
      }}
    />
  );
}

const UNITS = { seconds: 1, minutes: 60, hours: 3600, days: 86400 };

export function DurationInput({ label, value, onChange }: Props<number>) {
  const sizes = Object.values(UNITS);
  const [unit, setUnit] = useState(
    () => (value && sizes.findLast((size) => value % size === 0)) || (value ? 1 : UNITS.hours),
  );
  const amount = value == null ? null : value / unit;
  return (
    <div className="row">
      <NumberInput label={label} value={amount} onChange={(typed) => onChange(typed === null ? null : typed * unit)} />
      <HTMLSelect
        aria-label={`Unit of ${label.toLowerCase()}`}
        options={Object.entries(UNITS).map(([label, value]) => ({ label, value }))}
        value={unit}
        onChange={({ target }) => {
          setUnit(Number(target.value));
          onChange(amount === null ? null : amount * Number(target.value));
        }}
      />
    </div>
  );
}

export function TextInput({ label, value, onChange, columns }: Props<string> & { columns?: Column[] }) {
  const list = useId();
  return (
    <>
      <InputGroup
        aria-label={label}
        autoComplete="off"
        spellCheck={false}
        list={columns && list}
        value={value ?? ""}
        onValueChange={(typed) => onChange(typed || null)}
      />
      <datalist id={list}>
        {columns?.map(({ name, type }) => (
          <option key={name} value={name} label={type} />
        ))}
      </datalist>
    </>
  );
}

export function LinesInput({ label, value, onChange }: Props<string[]>) {
  const [text, setText] = useState(value?.join("\n") ?? "");
  return (
    <TextArea
      fill
      rows={4}
      aria-label={label}
      placeholder="One on each line"
      spellCheck={false}
      value={text}
      onChange={({ target }) => {
        setText(target.value);
        onChange(target.value ? target.value.split("\n").filter(Boolean) : null);
      }}
    />
  );
}

export function PlaceInput({ label, value, onChange, kind }: Props<string> & { kind: "dataset" | "folder" }) {
  const [isOpen, setOpen] = useState(false);
  const chosen = useResource(value ?? undefined).data;
  return (
    <>
      <Button
        fill
        ellipsizeText
        alignText="start"
        aria-label={label}
        icon={kind === "dataset" ? "th" : "folder-close"}
        text={chosen?.name ?? "Choose…"}
        onClick={() => setOpen(true)}
      />
      {isOpen && (
        <ResourcePicker
          title={label}
          kinds={[kind]}
          confirmText="Choose"
          onClose={() => setOpen(false)}
          onPick={([picked]) => {
            onChange(picked.id);
            setOpen(false);
          }}
        />
      )}
    </>
  );
}
