import type { IconName } from "@blueprintjs/core";

import type { Schemas } from "../../api/client";

/** The server fills in every default, and so do the forms. */
type Whole<T> = T extends object ? { [K in keyof T]-?: Whole<T[K]> } : T;

export type StepList = Whole<Schemas["StepList"]>;
export type Step = StepList["steps"][number];
export type StepOf<K extends Step["kind"]> = Extract<Step, { kind: K }>;
export type Condition = StepOf<"filter">["conditions"][number];
export type OrderKey = StepOf<"sort">["order_by"][number];
export type ValueType = Condition["type"];

export const MAX_STEPS = 100;

export const BLANK = {
  renaming: { column: "", to: "" },
  cast: { column: "", type: "", format: "" },
  condition: { column: "", operator: "=", type: "text", values: [], expression: "" } as Condition,
  fill: { column: "", type: "text" as ValueType, value: "" },
  key: { left: "", right: "" },
  measure: { function: "count_rows", column: "", name: "rows" } as StepOf<"aggregate">["measures"][number],
  windowed: {
    function: "row_number",
    column: "",
    name: "row_number",
    offset: 1,
  } as StepOf<"window">["columns"][number],
  order: { column: "", descending: false },
};

interface Kind<K extends Step["kind"]> {
  label: string;
  icon: IconName;
  group: "Columns" | "Rows" | "Tables" | "Summaries";
  blank: Omit<StepOf<K>, "id" | "kind" | "enabled">;
}

export const STEP_KINDS: { [K in Step["kind"]]: Kind<K> } = {
  select: { label: "Select", icon: "th-list", group: "Columns", blank: { columns: [] } },
  drop: { label: "Drop", icon: "remove-column", group: "Columns", blank: { columns: [] } },
  rename: { label: "Rename", icon: "edit", group: "Columns", blank: { renamings: [BLANK.renaming] } },
  cast: { label: "Cast", icon: "exchange", group: "Columns", blank: { casts: [BLANK.cast], lenient: false } },
  compute: {
    label: "Computed column",
    icon: "function",
    group: "Columns",
    blank: { name: "", expression: "", replace: false },
  },
  fill: { label: "Fill nulls", icon: "tint", group: "Columns", blank: { fills: [BLANK.fill] } },
  join: {
    label: "Join",
    icon: "left-join",
    group: "Tables",
    blank: { input: "", how: "left", keys: [BLANK.key], columns: [] },
  },
  union: { label: "Union", icon: "add-row-bottom", group: "Tables", blank: { input: "", columns: [] } },
  filter: { label: "Filter", icon: "filter", group: "Rows", blank: { match: "all", conditions: [BLANK.condition] } },
  sort: { label: "Sort", icon: "sort", group: "Rows", blank: { order_by: [BLANK.order] } },
  deduplicate: { label: "Deduplicate", icon: "merge-links", group: "Rows", blank: { keys: [], order_by: [] } },
  limit: { label: "Limit", icon: "cut", group: "Rows", blank: { count: 100 } },
  aggregate: {
    label: "Aggregate",
    icon: "group-objects",
    group: "Summaries",
    blank: { group_by: [], measures: [BLANK.measure] },
  },
  window: {
    label: "Window",
    icon: "numbered-list",
    group: "Summaries",
    blank: { partition_by: [], order_by: [], frame: "group", preceding: 1, columns: [BLANK.windowed] },
  },
  pivot: {
    label: "Pivot",
    icon: "pivot-table",
    group: "Summaries",
    blank: { group_by: [], column: "", type: "text", values: [], function: "count_rows", of: "" },
  },
};

export const newStep = (kind: Step["kind"], id: string) =>
  ({ id, enabled: true, kind, ...STEP_KINDS[kind].blank }) as Step;

/** Returns the list of steps whose result is what that step gives. */
export const upTo = (stepList: StepList, id: string): StepList => ({
  ...stepList,
  steps: stepList.steps.slice(0, stepList.steps.findIndex((step) => step.id === id) + 1),
});

export function moved(steps: Step[], id: string, to: number) {
  const step = steps.find((each) => each.id === id);
  return step ? steps.filter((each) => each !== step).toSpliced(Math.max(to, 0), 0, step) : steps;
}

/** Says how a value for this Spark type is read, or undefined if the type is unknown or has no such values. */
export function valueTypeOf(type = ""): ValueType | undefined {
  if (/^(tinyint|smallint|int|bigint|double|number|decimal.*)$/.test(type)) return "number";
  if (type === "float" || type === "boolean" || type === "date" || type === "timestamp" || type === "timestamp_ntz")
    return type;
  return type === "string" ? "text" : undefined;
}

export const isSearch = (operator: Condition["operator"]) =>
  ["contains", "starts_with", "ends_with", "matches"].includes(operator);
export const isRank = (name: string) => ["row_number", "rank", "dense_rank"].includes(name);
export const isShift = (name: string) => name === "lag" || name === "lead";
export const takesFormat = (type: string) => type === "date" || type === "timestamp";
export const bringsColumns = ({ how }: StepOf<"join">) => how !== "semi" && how !== "anti";
