import { HTMLSelect, InputGroup, MenuItem, TextArea } from "@blueprintjs/core";
import { MultiSelect } from "@blueprintjs/select";
import { useState } from "react";

import { type Found, useSearch, useTypes } from "./api";

const FORMATS: Record<string, string> = {
  date: "YYYY-MM-DD",
  timestamp: "YYYY-MM-DD hh:mm:ss, in UTC",
  timestamp_ntz: "YYYY-MM-DD hh:mm:ss",
  string: "",
};

export const Value = ({ text }: { text: string | null | undefined }) =>
  text == null ? <span className="objects-null">null</span> : <>{text}</>;

interface ValueProps {
  label: string;
  type: string;
  value: string | null | undefined;
  choices?: string[];
  autoFocus?: boolean;
  onChange: (value: string | null) => void;
}

/** Values stay text, so that none is rounded. An empty field is null. */
export function ValueInput({ label, type, value, choices, autoFocus, onChange }: ValueProps) {
  const options = choices?.length ? choices : type === "boolean" ? ["true", "false"] : undefined;
  const shared = { fill: true, autoFocus, "aria-label": label, value: value ?? "" };
  // A one-line field would drop the line breaks. It stays a text area while they are edited away.
  const [hasLines, setHasLines] = useState(false);
  if (!hasLines && /[\r\n]/.test(value ?? "")) setHasLines(true);
  if (hasLines && !options)
    return <TextArea {...shared} rows={3} onChange={({ target }) => onChange(target.value || null)} />;
  return options ? (
    <HTMLSelect {...shared} options={["", ...options]} onChange={({ target }) => onChange(target.value || null)} />
  ) : (
    <InputGroup
      {...shared}
      autoComplete="off"
      placeholder={FORMATS[type] ?? type}
      onValueChange={(text) => onChange(text || null)}
    />
  );
}

interface ChoiceProps<Choice> {
  label: string;
  value: Choice | null | undefined;
  /** The options are values, or their labels by value. */
  options: Choice[] | Record<string, string>;
  blank?: string;
  onChange: (value: Choice) => void;
}

export function Choose<Choice extends string>({ label, value, options, blank, onChange }: ChoiceProps<Choice>) {
  const entries = Array.isArray(options) ? options.map((name) => [name, name]) : Object.entries(options);
  const known = entries.some(([name]) => name === value);
  return (
    <HTMLSelect aria-label={label} value={known ? value! : ""} onChange={(e) => onChange(e.target.value as Choice)}>
      {(blank || !known) && <option value="">{blank ?? "Choose…"}</option>}
      {entries.map(([name, text]) => (
        <option key={name} value={name} children={text} />
      ))}
    </HTMLSelect>
  );
}

export function ChooseType({
  kind = "object_type",
  ...props
}: Omit<ChoiceProps<string>, "options"> & { kind?: string }) {
  const types = useTypes().data?.filter((type) => type.kind === kind) ?? [];
  return <Choose {...props} options={Object.fromEntries(types.map(({ id, name }) => [id, name]))} />;
}

interface PickerProps {
  label: string;
  type: string;
  chosen: Found[];
  single?: boolean;
  onChange: (chosen: Found[]) => void;
}

export function ObjectPicker({ label, type, chosen, single, onChange }: PickerProps) {
  const [search, setSearch] = useState("");
  const { data, isPlaceholderData } = useSearch(type, { search, limit: 20 });
  const has = (object: Found) => chosen.some(({ key }) => key === object.key);
  const remove = (object: Found) => onChange(chosen.filter(({ key }) => key !== object.key));
  return (
    <MultiSelect<Found>
      fill
      items={data?.objects ?? []}
      selectedItems={chosen}
      itemsEqual="key"
      query={search}
      onQueryChange={setSearch}
      onItemSelect={(object, event) => {
        // What is listed may still be the answer to fewer letters.
        if (isPlaceholderData && event?.type !== "click") return;
        if (has(object)) remove(object);
        else onChange(single ? [object] : [...chosen, object]);
        setSearch("");
      }}
      onRemove={remove}
      tagRenderer={(object) => object.title}
      tagInputProps={{
        // Enter picks as it is released, and a form would be sent as it is pressed.
        inputProps: { "aria-label": label, onKeyDown: (event) => event.key === "Enter" && event.preventDefault() },
        tagProps: { minimal: true },
        className: "objects-picker",
      }}
      // Below the field, the list would cover the dialog's buttons.
      popoverProps={{
        placement: "top-start",
        minimal: true,
        matchTargetWidth: true,
        popoverClassName: "objects-choices",
      }}
      noResults={<MenuItem disabled text="No object matches." />}
      itemRenderer={(object, { handleClick, modifiers }) => (
        <MenuItem
          key={object.key}
          roleStructure="listoption"
          selected={has(object)}
          active={modifiers.active}
          text={object.title}
          label={object.key}
          onClick={handleClick}
        />
      )}
    />
  );
}
