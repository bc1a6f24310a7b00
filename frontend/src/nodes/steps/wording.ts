import {
  bringsColumns,
  type Condition,
  isRank,
  isSearch,
  isShift,
  type OrderKey,
  type StepList,
  type Step,
  STEP_KINDS,
  type StepOf,
  takesFormat,
  type ValueType,
} from "./stepList";

export const OPERATORS: Record<Condition["operator"], string> = {
  "=": "is",
  "!=": "is not",
  "<": "is less than",
  "<=": "is at most",
  ">": "is more than",
  ">=": "is at least",
  between: "is between",
  in: "is one of",
  not_in: "is none of",
  is_null: "is null",
  not_null: "is not null",
  contains: "contains",
  starts_with: "starts with",
  ends_with: "ends with",
  matches: "matches regex",
  expression: "SQL expression",
};

export const SUMMARIES: Record<StepOf<"pivot">["function"], string> = {
  count_rows: "Number of rows",
  count: "Count",
  count_distinct: "Distinct count",
  sum: "Sum",
  avg: "Mean",
  median: "Median",
  min: "Minimum",
  max: "Maximum",
  stddev: "Standard deviation",
  list: "Sorted list",
  set: "Sorted set",
};

export const WINDOW_FUNCTIONS: Record<StepOf<"window">["columns"][number]["function"], string> = {
  row_number: "Row number",
  rank: "Rank",
  dense_rank: "Dense rank",
  lag: "Earlier value",
  lead: "Later value",
  first: "First value",
  last: "Last value",
  count: SUMMARIES.count,
  sum: SUMMARIES.sum,
  avg: SUMMARIES.avg,
  min: SUMMARIES.min,
  max: SUMMARIES.max,
};

export const JOINS: Record<StepOf<"join">["how"], string> = {
  left: "Left: all rows so far",
  inner: "Inner: only rows that match",
  right: "Right: all rows of the input",
  full: "Full: all rows of both",
  semi: "Semi: keep rows with a match",
  anti: "Anti: keep rows with no match",
  cross: "Cross: every pair of rows",
};

export const VALUE_TYPES: Record<ValueType, string> = {
  text: "Text",
  number: "Number",
  float: "Float",
  boolean: "Boolean",
  date: "Date",
  timestamp: "Timestamp",
  timestamp_ntz: "Local time",
};

/** Quotes a name where it could be taken for several names, or for the words around it. */
const name = (text: string) => (!text ? "…" : /^[\p{L}\d_]+$/u.test(text) ? text : JSON.stringify(text));
const names = (texts: string[]) => texts.map(name).join(", ");
const clause = (words: string, text: string) => (text ? [`${words} ${text}`] : []);
const order = (keys: OrderKey[]) =>
  keys.map(({ column, descending }) => name(column) + (descending ? " descending" : "")).join(", ");

function value(type: ValueType, text?: string) {
  if (text === undefined) return "…";
  if (type === "text") return JSON.stringify(text);
  return ["number", "float", "boolean"].includes(type) ? text || "…" : `${VALUE_TYPES[type].toLowerCase()} ${text}`;
}

function condition({ column, operator, type, values, expression }: Condition) {
  if (operator === "expression") return expression || "…";
  const start = `${name(column)} ${OPERATORS[operator]}`;
  if (operator === "is_null" || operator === "not_null") return start;
  if (operator === "between") return `${start} ${value(type, values[0])} and ${value(type, values[1])}`;
  if (operator === "in" || operator === "not_in") return `${start} ${values.map((v) => value(type, v)).join(", ")}`;
  return `${start} ${value(isSearch(operator) ? "text" : type, values[0])}`;
}

const summary = (how: keyof typeof SUMMARIES, column: string) =>
  SUMMARIES[how].toLowerCase() + (how === "count_rows" ? "" : ` of ${name(column)}`);

/** Returns all that decides what a step does, a line for each part, so that a diff of the lines misses no change. */
export function linesOf(step: Step): string[] {
  switch (step.kind) {
    case "select":
    case "drop":
      return [names(step.columns)];
    case "rename":
      return step.renamings.map(({ column, to }) => `${name(column)} → ${name(to)}`);
    case "cast":
      return [
        ...step.casts.map(
          ({ column, type, format }) =>
            `${name(column)} to ${type || "…"}${format && takesFormat(type) ? ` from ${JSON.stringify(format)}` : ""}`,
        ),
        ...(step.lenient ? ["null where it does not fit"] : []),
      ];
    case "compute":
      return [`${step.replace ? "replace " : ""}${name(step.name)} = ${step.expression || "…"}`];
    case "fill":
      return step.fills.map((fill) => `${name(fill.column)} with ${value(fill.type, fill.value)}`);
    case "filter":
      return step.conditions.map((each, at) => (at ? (step.match === "all" ? "and " : "or ") : "") + condition(each));
    case "sort":
      return [order(step.order_by)];
    case "deduplicate":
      if (!step.keys.length) return ["whole rows"];
      return [`one row for each ${names(step.keys)}`, ...clause("the first by", order(step.order_by))];
    case "limit":
      return [`${step.count} ${step.count === 1 ? "row" : "rows"}`];
    case "join":
      return [
        `${step.how} join with ${name(step.input)}`,
        ...(step.how === "cross" ? [] : step.keys.map(({ left, right }) => `on ${name(left)} = ${name(right)}`)),
        ...(bringsColumns(step) ? step.columns : []).map(
          ({ column, to }) => `take ${name(column)}${to && ` as ${name(to)}`}`,
        ),
      ];
    case "union": {
      const from = (side: string) => names(step.columns.filter((c) => c.found_in === side).map((c) => c.name));
      return [
        `with ${name(step.input)}`,
        ...clause("keep", names(step.columns.map((column) => column.name))),
        ...clause("null in its rows:", from("left")),
        ...clause("null in the rows so far:", from("right")),
      ];
    }
    case "aggregate":
      return [
        ...clause("for each", names(step.group_by)),
        ...step.measures.map((each) => `${name(each.name)} = ${summary(each.function, each.column)}`),
      ];
    case "window": {
      const frames = { group: "", running: "all rows so far", moving: `this row and ${step.preceding} before it` };
      return [
        ...step.columns.map(({ function: how, ...each }) => {
          const of = isRank(how) ? "" : ` of ${name(each.column)}${isShift(how) ? `, ${each.offset} away` : ""}`;
          return `${name(each.name)} = ${WINDOW_FUNCTIONS[how].toLowerCase()}${of}`;
        }),
        ...clause("within each", names(step.partition_by)),
        ...clause("ordered by", order(step.order_by)),
        ...clause("over", frames[step.frame]),
      ];
    }
    case "pivot":
      return [
        summary(step.function, step.of),
        ...clause("for each", names(step.group_by)),
        `a column where ${name(step.column)} is ${step.values.map((each) => value(step.type, each)).join(", ") || "…"}`,
      ];
  }
}

/** Writes a list of steps as text to read and to diff. It has no step numbers, which one new step would all change. */
export function outline(given: unknown): string {
  const { source, steps } = (given ?? { source: "", steps: [] }) as StepList;
  const described = steps.flatMap((step) => [
    STEP_KINDS[step.kind].label + (step.enabled ? "" : " (turned off)"),
    ...linesOf(step).map((line) => `    ${line.replaceAll("\n", "\n        ")}`),
  ]);
  return [...clause("From", source), ...described].map((line) => `${line}\n`).join("");
}
