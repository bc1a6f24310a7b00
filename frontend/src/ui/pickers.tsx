import { Button, MenuItem } from "@blueprintjs/core";
import { type ItemRenderer, MultiSelect, Select } from "@blueprintjs/select";

import "./pickers.css";

export interface Column {
  name: string;
  type?: string;
}

export interface Props<T> {
  label: string;
  value: T;
  disabled?: boolean;
  onChange: (value: T) => void;
}

const MAX_OFFERED = 200;
export const PICKER_POPOVER = {
  minimal: true,
  matchTargetWidth: true,
  // A choice must not close a popover that holds the picker.
  captureDismiss: true,
  // Blueprint focuses the filter only after the animation, and keys typed until then would be lost.
  onOpening: (popover: HTMLElement) => popover.querySelector("input")?.focus({ preventScroll: true }),
};

/** Until the source has run its columns are unknown, so a name can also be typed. */
function picking(
  known: Column[],
  open: boolean,
  chosen: (string | null)[],
  noResults = "Type a name, or run the input first",
) {
  const itemRenderer: ItemRenderer<Column> = ({ name, type }, { handleClick, modifiers, ref, index }) => (
    <MenuItem
      key={index}
      ref={ref}
      roleStructure="listoption"
      text={name}
      labelElement={<span aria-hidden>{type}</span>}
      active={modifiers.active}
      selected={chosen.includes(name)}
      onClick={handleClick}
    />
  );
  return {
    items: known,
    itemRenderer,
    itemsEqual: "name" as const,
    fill: true,
    resetOnSelect: true,
    popoverProps: PICKER_POPOVER,
    menuProps: { className: "picker-choices" },
    noResults: <MenuItem disabled text={open ? noResults : "No such option"} />,
    itemListPredicate(query: string, items: Column[]) {
      const found = items.filter(({ name }) => name.toLowerCase().includes(query.toLowerCase()));
      const exact = found.filter(({ name }) => name === query);
      const typed = open && query && !exact.length ? [{ name: query, type: "as typed" }] : [];
      return [...exact, ...found.filter(({ name }) => name !== query).slice(0, MAX_OFFERED), ...typed];
    },
  };
}

export function ManyField({
  label,
  value,
  disabled,
  onChange,
  known,
  open,
  placeholder = "Choose…",
}: Props<string[]> & { known: Column[]; open: boolean; placeholder?: string }) {
  const without = (name: string) => value.filter((other) => other !== name);
  return (
    <MultiSelect<Column>
      {...picking(known, open, value)}
      disabled={disabled}
      placeholder={placeholder}
      selectedItems={value.map((name) => ({ name }))}
      tagRenderer={({ name }) => name}
      tagInputProps={{ inputProps: { "aria-label": label }, tagProps: { minimal: true } }}
      onItemSelect={({ name }) => onChange(value.includes(name) ? without(name) : [...value, name])}
      onRemove={({ name }) => onChange(without(name))}
    />
  );
}

export function OneField({
  label,
  value,
  disabled,
  onChange,
  known,
  noResults,
}: Omit<Props<string>, "value"> & { value: string | null; known: Column[]; noResults?: string }) {
  return (
    <Select<Column>
      {...picking(known, true, [value], noResults)}
      disabled={disabled}
      onItemSelect={({ name }) => onChange(name)}
    >
      <Button
        fill
        ellipsizeText
        alignText="start"
        endIcon="double-caret-vertical"
        aria-label={label}
        disabled={disabled}
        text={value ?? "Choose…"}
      />
    </Select>
  );
}
