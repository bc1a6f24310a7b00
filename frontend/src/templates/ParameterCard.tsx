import { Button, Checkbox, HTMLSelect, InputGroup } from "@blueprintjs/core";

import { showError } from "../ui/toast";
import { type Content, type Parameter, PARAMETER_TYPES } from "./api";
import { nameProblem, tablesOf, withName, withType } from "./authoring";
import { asOptions, ChoiceField, TextField, ValueField, WordsField } from "./fields";

interface Props {
  content: Content;
  at: number;
  disabled: boolean;
  onChange: (content: Content) => void;
}

const TYPES = Object.entries(PARAMETER_TYPES).map(([value, label]) => ({ value, label }));

export function ParameterCard({ content, at, disabled, onChange }: Props) {
  const parameter = content.parameters[at];
  const { name, type } = parameter;
  const tables = tablesOf(content);
  const hasOptions = type === "select" || type === "multiselect";
  const isColumn = type === "column" || type === "columns";
  const change = (changes: Partial<Parameter>) =>
    onChange({ ...content, parameters: content.parameters.with(at, { ...parameter, ...changes }) });

  function rename(wanted: string) {
    const problem = nameProblem(content, wanted);
    if (problem) showError(problem);
    else onChange(withName(content, name, wanted));
  }

  return (
    <section className="template-parameter" aria-label={`Parameter ${name}`}>
      <div className="row mono">
        <TextField label="Name" value={name} disabled={disabled} onChange={rename} />
        <HTMLSelect
          aria-label="Type"
          options={TYPES}
          value={type}
          disabled={disabled}
          onChange={({ target }) => change(withType(parameter, target.value as Parameter["type"], tables[0]))}
        />
        <Button
          variant="minimal"
          icon="trash"
          aria-label="Remove parameter"
          disabled={disabled}
          onClick={() => onChange({ ...content, parameters: content.parameters.toSpliced(at, 1) })}
        />
      </div>
      <span className="muted">Label</span>
      <InputGroup
        aria-label="Label"
        placeholder={name}
        maxLength={200}
        value={parameter.label}
        disabled={disabled}
        onValueChange={(label) => change({ label })}
      />
      {isColumn && (
        <>
          <span className="muted">From</span>
          <ChoiceField
            label="Source"
            value={parameter.source}
            options={asOptions(tables)}
            disabled={disabled}
            onChange={(source) => change({ source })}
          />
        </>
      )}
      {hasOptions && (
        <>
          <span className="muted">Options</span>
          <WordsField
            label="Options"
            value={parameter.options}
            disabled={disabled}
            onChange={(options) => change({ options })}
          />
        </>
      )}
      {type !== "dataset" && (
        <>
          <span className="muted">Default</span>
          <div className="row">
            <div className="grow">
              <ValueField
                label="Default"
                parameter={parameter}
                value={parameter.default}
                disabled={disabled}
                onChange={(value) => change({ default: value })}
              />
            </div>
            {parameter.default !== null && type !== "boolean" && !disabled && (
              <Button
                variant="minimal"
                icon="small-cross"
                aria-label="Clear"
                title="No default"
                onClick={() => change({ default: null })}
              />
            )}
          </div>
        </>
      )}
      {(hasOptions || (isColumn && content.steps.some((step) => step.language === "r"))) && (
        <Checkbox
          label={hasOptions ? "Write it as code, such as DESC or >=" : "In R, write it as a name, as dplyr wants"}
          checked={parameter.unquoted}
          disabled={disabled}
          onChange={() => change({ unquoted: !parameter.unquoted })}
        />
      )}
    </section>
  );
}
