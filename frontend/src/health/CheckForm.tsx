import { Checkbox, HTMLSelect, InputGroup } from "@blueprintjs/core";
import { type ReactNode, useState } from "react";

import { api } from "../api/client";
import { useDataset } from "../resources/useDataset";
import { at, type Check, type Definition, useColumns } from "./api";
import { FormDialog } from "./FormDialog";
import { GroupSelect } from "./GroupDialogs";
import { FAMILIES, type Kind, KINDS } from "./kinds";
import { Line, RuleFields } from "./RuleFields";

const BLANK: Definition = { rule: { kind: "row_count" }, name: "", notes: "", critical: false, blocking: false };
const BLANK_OF_EXPORT: Definition = { ...BLANK, rule: { kind: "job_status" } };

export const blankCheck = (isExport: boolean) => (isExport ? BLANK_OF_EXPORT : BLANK);
export const CHECKS_OF_EXPORT =
  "An export's checks watch its jobs and times. To keep bad data from being sent, give the dataset that it sends a blocking check.";

interface Props {
  definition: Definition;
  onChange: (definition: Definition) => void;
  /** The form offers this dataset's columns. */
  dataset: string;
  branches: string[];
  /** An export's rows only list its sends, so the form offers no kind that looks at rows. */
  isExport: boolean;
  children?: ReactNode;
}

export function CheckForm({ definition, onChange, dataset, branches, isExport, children }: Props) {
  const { rule } = definition;
  const kind = KINDS[rule.kind];
  const columns = useColumns(dataset, branches);
  const set = (change: Partial<Definition>) => onChange({ ...definition, ...change });

  function choose(name: string) {
    const { fields, start, cannotBlock } = KINDS[name];
    const kept = {
      column: fields.includes("column") ? rule.column : null,
      expected: fields.includes("expected") && columns.length ? columns : null,
    };
    set({ rule: { kind: name, ...kept, ...start }, blocking: definition.blocking && !cannotBlock });
  }

  return (
    <div className="health-form">
      {isExport && <p className="muted">{CHECKS_OF_EXPORT}</p>}
      <Line label="Check">
        <HTMLSelect fill aria-label="Kind of check" value={rule.kind} onChange={({ target }) => choose(target.value)}>
          <KindOptions fits={(each) => !isExport || !!each.cannotBlock || each === kind} />
        </HTMLSelect>
        <span className="muted">{kind.help}</span>
      </Line>
      <RuleFields
        key={rule.kind}
        rule={rule}
        columns={columns}
        branches={branches}
        onChange={(rule) => set({ rule })}
      />
      <hr />
      <Line label="Severity">
        <HTMLSelect
          fill
          aria-label="Severity"
          options={["Moderate", "Critical"]}
          value={definition.critical ? "Critical" : "Moderate"}
          onChange={({ target }) => set({ critical: target.value === "Critical" })}
        />
        {!kind.cannotBlock && (!isExport || definition.blocking) && (
          <Checkbox
            label="Blocking: data that fails is not written"
            checked={definition.blocking}
            onChange={({ target }) => set({ blocking: target.checked })}
          />
        )}
      </Line>
      <Line label="Name">
        <InputGroup
          aria-label="Name"
          placeholder={kind.label}
          value={definition.name}
          onValueChange={(name) => set({ name })}
        />
      </Line>
      <Line label="Notes">
        <InputGroup
          aria-label="Notes"
          placeholder="What to do when it fails"
          value={definition.notes}
          onValueChange={(notes) => set({ notes })}
        />
      </Line>
      {children}
    </div>
  );
}

export const KindOptions = ({ fits = () => true }: { fits?: (kind: Kind) => boolean }) =>
  FAMILIES.map((family) => {
    const options = Object.entries(KINDS).flatMap(([name, kind]) =>
      kind.family === family && fits(kind) ? <option key={name} value={name} children={kind.label} /> : [],
    );
    return options.length > 0 && <optgroup key={family} label={family} children={options} />;
  });

/** Adds a check to the dataset, or edits `check`. */
export function CheckDialog({ dataset, branch, check }: { dataset: string; branch: string; check?: Check }) {
  const isExport = useDataset(dataset, branch).data?.transfer === "export";
  const [changed, setDefinition] = useState(check?.definition);
  const definition = changed ?? blankCheck(isExport);
  const [group, setGroup] = useState<string | null>(null);
  const save = () =>
    check
      ? api.PUT("/api/health/checks/{id}", { ...at(check.id), body: { definition, version: check.version } })
      : api.POST("/api/health/checks", {
          body: { datasets: [dataset], branches: [branch], definitions: [definition], group_id: group },
        });
  return (
    <FormDialog title={check ? "Edit check" : "Add check"} confirmText="Save" onSubmit={save}>
      <CheckForm
        definition={definition}
        onChange={setDefinition}
        dataset={dataset}
        branches={[branch]}
        isExport={isExport}
      >
        {!check && (
          <Line label="Group">
            <GroupSelect value={group} onChange={setGroup} near={dataset} />
          </Line>
        )}
      </CheckForm>
    </FormDialog>
  );
}
