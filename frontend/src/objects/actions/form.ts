import type { Schemas } from "../../api/client";

export type Form = Required<Schemas["ActionForm"]>;
export type Parameter = Schemas["ActionParameter"];
export type Rule = Schemas["ActionRule"];
export type Condition = Schemas["ActionCondition"];
export type Source = Schemas["ActionValue"];

export const takesObjects = (parameter: Parameter) => !!parameter.type?.startsWith("object");
export const NO_VALUE: Source = { source: "static", value: null };
/** A new condition is unfinished on purpose, so that saving it untouched is refused instead of barring everyone. */
export const NEW_CONDITION: Condition = { test: "eq", left: { source: "parameter" }, right: NO_VALUE };

/** Rules and criteria name parameters, so they follow a new name. */
export function withParameter(form: Form, index: number, parameter: Parameter): Form {
  const old = form.parameters[index].name;
  const isShared = form.parameters.some((other, at) => at !== index && other.name === old);
  const name = (named?: string) => (named === old && !isShared ? parameter.name : named);
  const source = (value: Source): Source => ({ ...value, parameter: name(value.parameter) });
  const condition = (given: Condition): Condition => ({
    ...given,
    left: given.left && source(given.left),
    right: given.right && source(given.right),
    conditions: given.conditions?.map(condition),
  });
  return {
    ...form,
    parameters: form.parameters.with(index, parameter),
    rules: form.rules.map((rule) => ({
      ...rule,
      parameter: name(rule.parameter),
      other: name(rule.other),
      values: Object.fromEntries(Object.entries(rule.values ?? {}).map(([column, value]) => [column, source(value)])),
    })),
    criteria: form.criteria.map((criterion) => ({ ...criterion, condition: condition(criterion.condition) })),
  };
}
