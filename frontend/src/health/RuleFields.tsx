import { Button, Checkbox, HTMLSelect } from "@blueprintjs/core";
import type { ReactNode } from "react";

import { MASTER } from "../resources/useDataset";
import type { Column } from "../table/api";
import { GuardedButton } from "../ui/GuardedButton";
import { type Rule, useColumns } from "./api";
import { DurationInput, LinesInput, NumberInput, PlaceInput, TextInput } from "./inputs";
import { type Field, KINDS, MATCHES } from "./kinds";

interface Props {
  rule: Rule;
  columns: Column[];
  branches: string[];
  onChange: (rule: Rule) => void;
}

const LABELS: Record<Field, string> = {
  column: "Column",
  columns: "Columns",
  minimum: "At least",
  maximum: "At most",
  max_change: "Largest change",
  learned: "",
  lowest: "Lowest",
  highest: "Highest",
  values: "Values",
  pattern: "Pattern",
  other_dataset: "Other dataset",
  other_column: "Its column",
  expected: "Columns",
  match: "Match",
  ignore_empty: "",
  escalate_after: "Escalate after",
};
const LEARNED = { builds: 10, deviations: 3 };

export const Line = ({ label, children }: { label: string; children: ReactNode }) => (
  <>
    <span className="muted">{label}</span>
    <div className="health-field">{children}</div>
  </>
);

export function RuleFields({ rule, columns, branches, onChange }: Props) {
  const { fields, unit } = KINDS[rule.kind];
  const otherColumns = useColumns(rule.other_dataset, [branches[0], MASTER]);
  const bind = <Name extends Field>(field: Name) => ({
    label: LABELS[field],
    value: rule[field],
    onChange: (value: Rule[Name]) => onChange({ ...rule, [field]: value }),
  });
  const limit = (field: "minimum" | "maximum" | "max_change", hint = "") =>
    unit === "seconds" ? (
      <DurationInput {...bind(field)} />
    ) : (
      <div className="row">
        <NumberInput {...bind(field)} /> {unit && "%"} <span className="muted">{hint}</span>
      </div>
    );
  const inputs: Record<Field, ReactNode> = {
    column: <TextInput {...bind("column")} columns={columns} />,
    columns: <Keys {...bind("columns")} columns={columns} />,
    minimum: limit("minimum"),
    maximum: limit("maximum"),
    max_change: limit("max_change", "since the last write"),
    learned: <Learned {...bind("learned")} />,
    lowest: <TextInput {...bind("lowest")} />,
    highest: <TextInput {...bind("highest")} />,
    values: <LinesInput {...bind("values")} />,
    pattern: <TextInput {...bind("pattern")} />,
    other_dataset: <PlaceInput {...bind("other_dataset")} kind="dataset" />,
    other_column: <TextInput {...bind("other_column")} columns={otherColumns} />,
    expected: <Expected {...bind("expected")} columns={columns} />,
    match: (
      <HTMLSelect
        fill
        aria-label="Match"
        options={Object.entries(MATCHES).map(([value, label]) => ({ value, label }))}
        value={rule.match ?? ""}
        onChange={({ target }) => onChange({ ...rule, match: target.value as Rule["match"] })}
      />
    ),
    ignore_empty: (
      <Checkbox
        label="Ignore empty transactions"
        checked={!!rule.ignore_empty}
        onChange={({ target }) => onChange({ ...rule, ignore_empty: target.checked || null })}
      />
    ),
    escalate_after: (
      <div className="row">
        <NumberInput {...bind("escalate_after")} /> <span className="muted">failures in a row</span>
      </div>
    ),
  };
  return fields.map((field) => (
    <Line key={`${rule.kind} ${field}`} label={LABELS[field]}>
      {inputs[field]}
    </Line>
  ));
}

interface Bound<Name extends Field> {
  value: Rule[Name];
  onChange: (value: Rule[Name]) => void;
}

function Learned({ value, onChange }: Bound<"learned">) {
  const part = (name: keyof typeof LEARNED, label: string) =>
    value && (
      <NumberInput label={label} value={value[name]} onChange={(to) => onChange({ ...value, [name]: to ?? 0 })} />
    );
  return (
    <>
      <Checkbox
        label="Learn limits from recent builds"
        checked={!!value}
        onChange={() => onChange(value ? null : LEARNED)}
      />
      {value && (
        <div className="health-learned muted">
          {part("deviations", "Deviations")} deviations from the median
          {part("builds", "Builds")} builds to learn from
        </div>
      )}
    </>
  );
}

function Keys({ value, onChange, columns }: Bound<"columns"> & { columns: Column[] }) {
  const names = value ?? [];
  function set(at: number, name: string | null) {
    const changed = [...names.slice(0, at), ...(name ? [name] : []), ...names.slice(at + 1)];
    onChange(changed.length ? changed : null);
  }
  return [...names, ""].map((name, at) => (
    <TextInput key={at} label={`Column ${at + 1}`} value={name} columns={columns} onChange={(to) => set(at, to)} />
  ));
}

function Expected({ value, onChange, columns }: Bound<"expected"> & { columns: Column[] }) {
  const expected = value ?? [];
  const set = (at: number, change: Partial<Column>) => onChange(expected.with(at, { ...expected[at], ...change }));
  return (
    <>
      <div className="health-expected">
        {expected.map(({ name, type }, at) => (
          <div className="row" key={at}>
            <TextInput label={`Name ${at + 1}`} value={name} onChange={(to) => set(at, { name: to ?? "" })} />
            <TextInput label={`Type ${at + 1}`} value={type} onChange={(to) => set(at, { type: to ?? "" })} />
            <Button
              variant="minimal"
              icon="cross"
              aria-label={`Remove ${name}`}
              onClick={() => onChange(expected.length > 1 ? expected.toSpliced(at, 1) : null)}
            />
          </div>
        ))}
      </div>
      <div className="row">
        <Button size="small" text="Add a column" onClick={() => onChange([...expected, { name: "", type: "" }])} />
        <GuardedButton
          size="small"
          text="Use the present ones"
          whyNot={!columns.length && "The dataset has no columns yet."}
          onClick={() => onChange(columns)}
        />
      </div>
    </>
  );
}
