import { Button, InputGroup } from "@blueprintjs/core";

import { OPERATORS } from "../../table/columns";
import { useType } from "../api";
import { Choose, ChooseType } from "../inputs";
import { type Condition, NEW_CONDITION, NO_VALUE, type Parameter, type Rule, type Source, takesObjects } from "./form";

const RULES = {
  modify: "Modify objects",
  create: "Create an object",
  create_or_modify: "Create or modify an object",
  delete: "Delete objects",
  link: "Create links",
  unlink: "Delete links",
};
const SOURCES = { parameter: "Parameter", static: "Fixed value", user: "Current user", time: "Current time" };
const COMBINATIONS = { all: "All of", any: "Any of", none: "None of" };
const TESTS = {
  ...Object.fromEntries(Object.entries(OPERATORS).filter(([test]) => test !== "contains")),
  in_group: "User is in the group",
  ...COMBINATIONS,
};

export const Remove = ({ onClick }: { onClick: () => void }) => (
  <Button variant="minimal" size="small" icon="cross" aria-label="Remove" onClick={onClick} />
);

interface Props<Edited> {
  parameters: Parameter[];
  /** Null removes what is being edited. */
  onChange: (to: Edited | null) => void;
}

export function RuleFields({ rule, parameters, onChange }: Props<Rule> & { rule: Rule }) {
  const [creates, links] = [rule.kind.startsWith("create"), rule.kind.endsWith("link")];
  const objects = parameters.filter(takesObjects);
  const subject = objects.find(({ name }) => name === rule.parameter)?.object_type;
  const type = useType(creates ? rule.type : rule.kind === "modify" ? subject : null).data;
  const values = rule.values ?? {};
  const unset = type?.properties.filter(
    ({ column, editable }) => !(column in values) && (editable || (creates && column === type.key)),
  );
  const set = (to: Partial<Rule>) => onChange({ ...rule, ...to });
  const names = objects.map(({ name }) => name);
  return (
    <>
      <div className="row">
        <Choose
          label="Kind of rule"
          options={RULES}
          value={rule.kind}
          onChange={(kind) => onChange({ kind, parameter: rule.parameter })}
        />
        {(creates || links) && (
          <ChooseType
            label={links ? "Link type" : "Object type"}
            kind={links ? "link_type" : "object_type"}
            value={rule.type}
            onChange={(id) => set({ type: id || null, values: {} })}
          />
        )}
        {links && "from"}
        {!creates && (
          <Choose label="Objects" options={names} value={rule.parameter} onChange={(parameter) => set({ parameter })} />
        )}
        {links && "to"}
        {links && (
          <Choose label="Other objects" options={names} value={rule.other} onChange={(other) => set({ other })} />
        )}
        <span className="grow" />
        <Remove onClick={() => onChange(null)} />
      </div>
      {Object.entries(values).map(([column, value]) => (
        <div key={column} className="row" role="group" aria-label={column}>
          <span className="objects-assigned ellipsis">{column} ←</span>
          <SourceFields
            value={value}
            parameters={parameters}
            onChange={(to) => set({ values: { ...values, [column]: to } })}
          />
          <span className="grow" />
          <Remove
            onClick={() =>
              set({ values: Object.fromEntries(Object.entries(values).filter(([name]) => name !== column)) })
            }
          />
        </div>
      ))}
      {!!unset?.length && (
        <div>
          <Choose
            label="Set a property"
            blank="Set a property…"
            options={unset.map(({ column }) => column)}
            value=""
            onChange={(column) => set({ values: { ...values, [column]: NO_VALUE } })}
          />
        </div>
      )}
    </>
  );
}

export function ConditionFields({ condition, parameters, onChange }: Props<Condition> & { condition: Condition }) {
  const { test, conditions = [] } = condition;
  const combines = test in COMBINATIONS;
  const set = (to: Partial<Condition>) => onChange({ ...condition, ...to });
  const side = (name: "left" | "right") => (
    <SourceFields value={condition[name] ?? NO_VALUE} parameters={parameters} onChange={(to) => set({ [name]: to })} />
  );
  const choose = (test: Condition["test"]) =>
    set({
      test,
      left: condition.left ?? NO_VALUE,
      right: condition.right ?? NO_VALUE,
      conditions: test in COMBINATIONS ? conditions : [],
    });
  return (
    <>
      <div className="row">
        {!combines && test !== "in_group" && side("left")}
        <Choose label="Test" options={TESTS} value={test} onChange={choose} />
        {!combines && !test.endsWith("null") && side("right")}
        {combines && (
          <Button
            variant="minimal"
            size="small"
            icon="plus"
            text="Add condition"
            onClick={() => set({ conditions: [...conditions, NEW_CONDITION] })}
          />
        )}
        <span className="grow" />
        <Remove onClick={() => onChange(null)} />
      </div>
      {conditions.map((inner, at) => (
        <div key={at} className="objects-nested">
          <ConditionFields
            condition={inner}
            parameters={parameters}
            onChange={(to) => set({ conditions: to ? conditions.with(at, to) : conditions.toSpliced(at, 1) })}
          />
        </div>
      ))}
    </>
  );
}

function SourceFields({
  value,
  parameters,
  onChange,
}: {
  value: Source;
  parameters: Parameter[];
  onChange: (to: Source) => void;
}) {
  const parameter = parameters.find(({ name }) => value.source === "parameter" && name === value.parameter);
  const type = useType(parameter && takesObjects(parameter) ? parameter.object_type : null).data;
  return (
    <>
      <Choose label="Source" options={SOURCES} value={value.source} onChange={(source) => onChange({ source })} />
      {value.source === "static" && (
        <InputGroup
          aria-label="Value"
          placeholder="null"
          value={value.value ?? ""}
          onValueChange={(text) => onChange({ ...value, value: text || null })}
        />
      )}
      {value.source === "parameter" && (
        <Choose
          label="Parameter"
          options={parameters.map(({ name }) => name)}
          value={value.parameter}
          onChange={(parameter) => onChange({ source: "parameter", parameter })}
        />
      )}
      {type && (
        <Choose
          label="Its property"
          blank="Its key"
          options={type.properties.map(({ column }) => column)}
          value={value.property}
          onChange={(property) => onChange({ ...value, property })}
        />
      )}
    </>
  );
}
