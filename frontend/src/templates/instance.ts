import type { Node } from "../workbook-state/types";
import { type Content, type Parameter, type Pin, PARAMETER_TYPES, type Setting, titleOf } from "./api";
import { blankParameter } from "./authoring";

export interface Entry {
  parameter: Parameter;
  /** A dataset parameter's value is a node's id. */
  value: Setting;
  /** These nodes use the parameter. */
  users: Node[];
}

export const pinOf = (node: Node) => node.template as Pin;

export const familyOf = (nodes: Node[], node: Node) =>
  nodes.filter(
    ({ template }) => template?.instance === pinOf(node).instance && template.version === pinOf(node).version,
  );

/** Returns the node that the family reads under this name, or else the member that has it. */
export function nodeFor(family: Node[], name: string | null): string | null {
  for (const member of family) {
    const slot = pinOf(member).step.inputs.find(({ source }) => source === name);
    if (slot) return member.inputs.find(({ alias }) => alias === slot.alias)?.source ?? null;
  }
  return family.find((member) => pinOf(member).step.name === name)?.id ?? null;
}

/** Returns what the form shows for these members. An input from another member is listed only while missing. */
export function entriesOf(family: Node[], shown: Node[]): Entry[] {
  const entries = new Map<string, Entry>();
  for (const member of shown) {
    const { parameters, step } = pinOf(member);
    const lost = step.inputs.filter(({ alias }) => member.inputs.every((edge) => edge.alias !== alias));
    const inputs = lost.map(({ source }): Parameter => ({ ...blankParameter(source), type: "dataset" }));
    for (const parameter of [...inputs, ...parameters]) {
      const { name, type } = parameter;
      const value = type === "dataset" ? nodeFor([member], name) : (member.values[name] ?? null);
      const users = family.filter((other) => pinOf(other).parameters.some((used) => used.name === name));
      entries.set(name, { parameter, value, users });
    }
  }
  return [...entries.values()];
}

/** Says how the parameters differ in a newer version, in words. */
export function parameterChanges(family: Node[], { parameters }: Content): string[] {
  const before = new Map(family.flatMap((member) => pinOf(member).parameters).map((old) => [old.name, old]));
  const changes = parameters.flatMap((parameter) => {
    const [old, title] = [before.get(parameter.name), titleOf(parameter)];
    before.delete(parameter.name);
    if (!old) return `${title} is new.`;
    if (old.type !== parameter.type)
      return `${title} now has the type ${PARAMETER_TYPES[parameter.type]}, and will be reset.`;
    const gone = old.options.filter((option) => !parameter.options.includes(option));
    if (gone.length) return `${title} no longer offers ${gone.join(", ")}.`;
    return old.unquoted === parameter.unquoted
      ? []
      : `${title} is now written ${old.unquoted ? "with" : "without"} quotes.`;
  });
  return [...changes, ...[...before.values()].map((old) => `${titleOf(old)} is gone.`)];
}
