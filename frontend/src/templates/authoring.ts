import { type Content, type Parameter, type Step } from "./api";

const STRING = /^(?:"([^"\\\n]*)"|'([^'\\\n]*)')$/;
const NUMBER = /^-?\d+(\.\d+)?([eE][-+]?\d+)?$/;
const NAME = /^(?:`([^`]+)`|([A-Za-z_][\w.]*))$/;

const braced = (name: string) => `{{{${name}}}}`;
const stringIn = (code: string) => STRING.exec(code)?.slice(1).join("");

export const blankParameter = (name: string): Parameter => ({
  name,
  type: "text",
  label: "",
  default: null,
  source: null,
  options: [],
  unquoted: false,
});

/** Guesses the type and the default that make a parameter mean what the highlighted code meant. */
export function guess(code: string, language: Step["language"]): Partial<Parameter> {
  if (NUMBER.test(code)) return { type: "number", default: code };
  if (/^(true|false)$/i.test(code)) return { type: "boolean", default: code.toLowerCase() === "true" };
  if (STRING.test(code)) return { type: "text", default: stringIn(code) };
  const name = language !== "python" && NAME.exec(code);
  if (name) return { type: "column", default: name[1] ?? name[2], unquoted: language === "r" };
  const inside = { python: /^\[(.+)\]$/s, r: /^c\((.+)\)$/s, sql: /^(.+)$/s }[language].exec(code)?.[1];
  const items = inside?.split(",").map((item) => item.trim());
  if (items?.every((item) => NUMBER.test(item))) return { type: "numbers", default: items };
  if (items?.every((item) => STRING.test(item))) return { type: "list", default: items.map((item) => stringIn(item)!) };
  return {};
}

/** A double click selects a string without its quotes, but the value brings its own. */
function widened(code: string, from: number, to: number) {
  return /["'`]/.test(code[from - 1] ?? "") && code[from - 1] === code[to] ? [from - 1, to + 1] : [from, to];
}

export const withStep = (content: Content, at: number, changes: Partial<Step>): Content => ({
  ...content,
  steps: content.steps.with(at, { ...content.steps[at], ...changes }),
});

export function withPlaceholder(content: Content, at: number, selection: { from: number; to: number }, name: string) {
  const code = content.steps[at].code.replace(/\r\n?/g, "\n");
  const [from, to] = widened(code, selection.from, selection.to);
  return withStep(content, at, { code: code.slice(0, from) + braced(name) + code.slice(to) });
}

export function withNewParameter(content: Content, at: number, selection: { from: number; to: number }): Content {
  const step = content.steps[at];
  const code = step.code.replace(/\r\n?/g, "\n");
  const [from, to] = widened(code, selection.from, selection.to);
  const guessed = guess(code.slice(from, to).trim(), step.language);
  const name = freeName(content, guessed.type ?? "text");
  const source = guessed.type === "column" ? (step.inputs[0]?.source ?? null) : null;
  const parameters = [...content.parameters, { ...blankParameter(name), ...guessed, source }];
  return { ...withPlaceholder(content, at, selection, name), parameters };
}

const namesIn = ({ parameters, steps }: Content) =>
  [...parameters, ...steps, ...steps.flatMap((step) => step.outputs)].map(({ name }) => name);

export function freeName(content: Content, stem: string) {
  const taken = new Set(namesIn(content));
  let number = 1;
  while (taken.has(`${stem}_${number}`)) number++;
  return `${stem}_${number}`;
}

/** Says why a parameter can't take this name, if it can't. */
export function nameProblem(content: Content, name: string) {
  if (!/^[A-Za-z_]\w*$/.test(name)) return "A name has only letters, digits and underscores.";
  return namesIn(content).includes(name) ? `The name ${name} is taken.` : undefined;
}

export function withName(content: Content, old: string, name: string): Content {
  const renamed = <T>(it: T) => (it === old ? name : it);
  const placeholder = new RegExp(`\\{{3} *${old} *\\}{3}`, "g");
  return {
    ...content,
    parameters: content.parameters.map((it) => ({ ...it, name: renamed(it.name), source: renamed(it.source) })),
    steps: content.steps.map((step) => ({
      ...step,
      code: step.code.replace(placeholder, braced(name)),
      inputs: step.inputs.map((input) => ({ ...input, source: renamed(input.source) })),
    })),
  };
}

export const isList = (type: Parameter["type"]) => ["columns", "multiselect", "list", "numbers"].includes(type);

/** Keeps the default where it can still mean something. */
export function withType(parameter: Parameter, type: Parameter["type"], firstTable?: string): Parameter {
  const words = [parameter.default].flat().filter((word) => typeof word === "string");
  const choosing = type === "select" || type === "multiselect";
  const isColumn = type === "column" || type === "columns";
  return {
    ...parameter,
    type,
    default: type === "boolean" ? false : type === "dataset" || !words.length ? null : isList(type) ? words : words[0],
    options: !choosing ? [] : parameter.options.length ? parameter.options : words,
    source: isColumn ? (parameter.source ?? firstTable ?? null) : null,
    unquoted: isColumn ? parameter.unquoted && Boolean(parameter.source) : choosing && parameter.type === "column",
  };
}

/** Returns the datasets and nodes that can be read, by default by any node. */
export const tablesOf = ({ parameters, steps }: Content, before = steps.length) =>
  [
    ...parameters.filter(({ type }) => type === "dataset"),
    ...steps.slice(0, before).flatMap<{ name: string }>((step) => (step.outputs.length ? step.outputs : step)),
  ].map(({ name }) => name);
