import { HTMLSelect, InputGroup, Switch } from "@blueprintjs/core";
import { useState } from "react";

import { type Column, ManyField, OneField, type Props } from "../ui/pickers";
import { WordsInput } from "../ui/WordsInput";
import type { Parameter, Setting } from "./api";

/** The field reports its text on Enter, or when the focus leaves. */
export function TextField({ label, value, disabled, onChange, placeholder }: Props<string> & { placeholder?: string }) {
  const [typed, setTyped] = useState<string>();
  function report() {
    if (typed !== undefined && typed !== value) onChange(typed);
    setTyped(undefined);
  }
  return (
    <InputGroup
      fill
      aria-label={label}
      placeholder={placeholder}
      disabled={disabled}
      value={typed ?? value}
      onValueChange={setTyped}
      onBlur={report}
      onKeyDown={({ key }) => key === "Enter" && report()}
    />
  );
}

export const WordsField = ({ label, value, disabled, onChange }: Props<string[]>) => (
  <WordsInput
    fill
    // A comma may be part of a value.
    separator={/[\r\n]+/}
    placeholder="Type one, and press Enter"
    label={label}
    disabled={disabled}
    words={value}
    onChange={onChange}
  />
);

export function ChoiceField({
  options,
  ...field
}: Props<string | null> & { options: { value: string; label: string }[] }) {
  const at = options.findIndex(({ value }) => value === field.value);
  return (
    <HTMLSelect
      fill
      aria-label={field.label}
      disabled={field.disabled}
      value={at}
      options={[{ value: -1, label: "Choose…" }, ...options.map(({ label }, value) => ({ value, label }))]}
      onChange={({ target }) => field.onChange(options[Number(target.value)]?.value ?? null)}
    />
  );
}

export const asOptions = (words: string[]) => words.map((value) => ({ value, label: value }));

/** Edits the value of any parameter but a dataset. */
export function ValueField({
  parameter,
  columns = [],
  value,
  ...field
}: Props<Setting> & { parameter: Parameter; columns?: Column[] }) {
  const word = typeof value === "string" ? value : null;
  const words = Array.isArray(value) ? value : [];
  const { label, disabled, onChange } = field;
  switch (parameter.type) {
    case "boolean":
      return (
        <Switch aria-label={label} disabled={disabled} checked={value === true} onChange={() => onChange(!value)} />
      );
    case "number":
      return (
        <TextField
          {...field}
          value={word ?? ""}
          placeholder="A number"
          onChange={(text) => onChange(text.trim() || null)}
        />
      );
    case "select":
      return <ChoiceField {...field} value={word} options={asOptions(parameter.options)} />;
    case "multiselect":
      return <ManyField {...field} value={words} known={parameter.options.map((name) => ({ name }))} open={false} />;
    case "columns":
      return <ManyField {...field} value={words} known={columns} open />;
    case "list":
    case "numbers":
      return <WordsField {...field} value={words} />;
    case "column":
      return <OneField {...field} value={word} known={columns} />;
    default:
      return <TextField {...field} value={word ?? ""} placeholder={word === null ? "Not set" : "Empty text"} />;
  }
}
