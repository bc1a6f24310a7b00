import { Button, HTMLSelect, InputGroup } from "@blueprintjs/core";
import { createContext, type ReactNode, use } from "react";
import { useShallow } from "zustand/shallow";

import { possibleInputs } from "../../nodes/relatives";
import { BLANK, type OrderKey, type Step, type StepOf, type ValueType, valueTypeOf } from "../../nodes/steps/stepList";
import { VALUE_TYPES } from "../../nodes/steps/wording";
import { GuardedButton, type GuardedProps } from "../../ui/GuardedButton";
import { type Column, ManyField, OneField } from "../../ui/pickers";
import { useWorkbook } from "../../workbook-state/context";
import type { Node } from "../../workbook-state/types";

const EXAMPLES: Record<ValueType, string> = {
  text: "Text",
  number: "A number",
  float: "A number",
  boolean: "true or false",
  date: "2024-12-31",
  timestamp: "2024-12-31 18:30",
  timestamp_ntz: "2024-12-31 18:30",
};

export interface Surroundings {
  node: Node;
  readOnly: boolean;
  /** `incoming` has the columns that reach the step, and `other` those of the input it names. Undefined is unknown. */
  incoming?: Column[];
  other?: Column[];
}

export const SurroundingsContext = createContext<Surroundings | null>(null);
export const useSurroundings = () => use(SurroundingsContext)!;

export interface FormProps<K extends Step["kind"]> {
  step: StepOf<K>;
  set: (changes: Partial<StepOf<K>>) => void;
}

export interface Props<T> {
  label: string;
  value: T;
  onChange: (value: T) => void;
}

export const find = (columns: Column[] | undefined, name: string) =>
  columns?.find((column) => column.name.toLowerCase() === name.toLowerCase());

/** Draws one labelled line of a form. */
export const Line = ({ title, children }: { title: string; children: ReactNode }) => (
  <>
    <span className="step-label muted">{title}</span>
    <div className="step-fields">{children}</div>
  </>
);

export const Word = ({ children }: { children: ReactNode }) => <span className="step-word muted">{children}</span>;

export function ColumnField({ ofOther, ...field }: Props<string> & { ofOther?: boolean }) {
  const { incoming, other, readOnly } = useSurroundings();
  return (
    <OneField {...field} value={field.value || null} known={(ofOther ? other : incoming) ?? []} disabled={readOnly} />
  );
}

export function ColumnsField({ known, ...field }: Props<string[]> & { known?: Column[]; placeholder?: string }) {
  const { incoming, readOnly } = useSurroundings();
  return <ManyField {...field} known={known ?? incoming ?? []} open disabled={readOnly} />;
}

export function Choice<T extends string>({
  label,
  value,
  onChange,
  options,
}: Props<T> & { options: Record<T, string> }) {
  return (
    <HTMLSelect
      aria-label={label}
      value={value}
      options={Object.entries<string>(options).map(([key, words]) => ({ value: key, label: words }))}
      onChange={({ target }) => onChange(target.value as T)}
    />
  );
}

export function TextField({
  label,
  value,
  onChange,
  ...more
}: Props<string> & { placeholder?: string; maxLength?: number }) {
  return (
    <InputGroup
      aria-label={label}
      value={value}
      onValueChange={onChange}
      spellCheck={false}
      maxLength={1000}
      {...more}
    />
  );
}

/** Text that is not a plain count is kept as it was typed, and the step then says what is wrong with it. */
export function CountField({ label, value, onChange }: Props<number | string>) {
  return (
    <InputGroup
      className="step-count"
      aria-label={label}
      inputMode="numeric"
      maxLength={100}
      value={String(value)}
      onFocus={({ target }) => target.select()}
      onValueChange={(text) => onChange(/^(0|[1-9]\d{0,8})$/.test(text) ? Number(text) : text)}
    />
  );
}

export function ValueField({ type, ...field }: Props<string> & { type: ValueType }) {
  if (type !== "boolean") return <TextField {...field} placeholder={EXAMPLES[type]} maxLength={10_000} />;
  const options: Record<string, string> = { [field.value]: field.value || "Choose…", true: "true", false: "false" };
  return <Choice {...field} options={options} />;
}

/** Gives the fields to set when a column is picked that values are compared with. */
export function useTypedColumn() {
  const { incoming } = useSurroundings();
  return (column: string, old: ValueType) => ({ column, type: valueTypeOf(find(incoming, column)?.type) ?? old });
}

/** Asks for the value's type, but only where the column does not settle it. */
export function ValueTypeField({ column, ...field }: Omit<Props<ValueType>, "label"> & { column: string }) {
  const { incoming } = useSurroundings();
  if (!column || valueTypeOf(find(incoming, column)?.type) === field.value) return null;
  return <Choice {...field} label="Type of the value" options={VALUE_TYPES} />;
}

/** Choosing a node that is not an input yet connects it. */
export function InputField({ node, ...field }: Props<string> & { node: Node }) {
  const others = useWorkbook(useShallow((state) => possibleInputs(state, node).map((id) => state.nodes[id].name)));
  const aliases = node.inputs.map((edge) => edge.alias);
  const options = (names: string[]) => names.map((name) => <option key={name}>{name}</option>);
  return (
    <HTMLSelect aria-label={field.label} value={field.value} onChange={({ target }) => field.onChange(target.value)}>
      {![...aliases, ...others].includes(field.value) && (
        <option value={field.value}>{field.value || "Choose…"}</option>
      )}
      {options(aliases)}
      {others.length > 0 && <optgroup label="Connect another node">{options(others)}</optgroup>}
    </HTMLSelect>
  );
}

interface EntriesProps<T> extends Props<T[]> {
  blank: T;
  children: (entry: T, set: (changes: Partial<T>) => void) => ReactNode;
  beside?: ReactNode;
}

/** Shows rows of fields, which can be added and removed. `label` names one of them. */
export function Entries<T>({ label, value, onChange, blank, children, beside }: EntriesProps<T>) {
  return (
    <div className="step-entries">
      {value.map((entry, at) => (
        <div key={at} className="step-entry" role="group" aria-label={`${label} ${at + 1}`}>
          <div className="step-fields">
            {children(entry, (changes) => onChange(value.with(at, { ...entry, ...changes })))}
          </div>
          <Button
            size="small"
            variant="minimal"
            icon="small-cross"
            title="Remove"
            onClick={() => onChange(value.toSpliced(at, 1))}
          />
        </div>
      ))}
      <div className="row">
        <Action icon="small-plus" text={`Add ${label.toLowerCase()}`} onClick={() => onChange([...value, blank])} />
        {beside}
      </div>
    </div>
  );
}

export const Action = (props: GuardedProps) => (
  <GuardedButton size="small" variant="minimal" intent="primary" {...props} />
);

export const OrderFields = (field: Omit<Props<OrderKey[]>, "label">) => (
  <Entries {...field} label="Sort key" blank={BLANK.order}>
    {({ column, descending }, set) => (
      <>
        <ColumnField label="Column" value={column} onChange={(column) => set({ column })} />
        <Choice
          label="Direction"
          value={descending ? "descending" : "ascending"}
          options={{ ascending: "Ascending", descending: "Descending" }}
          onChange={(direction) => set({ descending: direction === "descending" })}
        />
      </>
    )}
  </Entries>
);
