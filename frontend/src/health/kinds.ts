import { formatDuration } from "../ui/time";
import type { Rule } from "./api";

export type Field = Exclude<keyof Rule, "kind">;

/** Each kind of check has a form. health/kinds.py says what each kind does. */
export interface Kind {
  label: string;
  family: "Status" | "Time" | "Size" | "Content" | "Schema";
  help: string;
  fields: Field[];
  unit?: "seconds" | "percent";
  start?: Partial<Rule>;
  /** The kind looks at no data, so it can't block. */
  cannotBlock?: true;
}

const TREND: Field[] = ["minimum", "maximum", "max_change", "learned"];
const status = (label: string, help: string): Kind => ({
  label,
  family: "Status",
  help,
  fields: ["escalate_after"],
  cannotBlock: true,
});
const content = (label: string, help: string, fields: Field[], more?: Partial<Kind>): Kind => ({
  label,
  family: "Content",
  help,
  fields: ["column", ...fields],
  ...more,
});

export const KINDS: Record<string, Kind> = {
  job_status: status("Job status", "Fails when the dataset's own job fails."),
  build_status: status(
    "Build status",
    "Fails when a build can't bring the dataset up to date, also for a failure upstream.",
  ),
  schedule_status: status("Schedule status", "Fails when a schedule that targets the dataset fails or is refused."),
  build_duration: {
    label: "Build duration",
    family: "Time",
    help: "How long the dataset's job runs. It fails as soon as a running job passes the limit.",
    fields: ["minimum", "maximum", "learned"],
    unit: "seconds",
    cannotBlock: true,
  },
  time_since_updated: {
    label: "Time Since Last Updated",
    family: "Time",
    help: "Fails as soon as the dataset has gone unwritten for this long.",
    fields: ["maximum", "learned", "ignore_empty"],
    unit: "seconds",
    cannotBlock: true,
  },
  freshness: content("Data freshness", "Fails as soon as the column's newest value is this old.", ["maximum"], {
    family: "Time",
    unit: "seconds",
  }),
  row_count: { label: "Row count", family: "Size", help: "The rows of the whole dataset.", fields: TREND },
  file_count: { label: "File count", family: "Size", help: "The files of the whole dataset.", fields: TREND },
  primary_key: {
    label: "Primary key",
    family: "Content",
    help: "These columns are never null, and together never repeat.",
    fields: ["columns"],
  },
  null_percentage: content("Null percentage", "The share of rows in which the column is null.", TREND, {
    unit: "percent",
  }),
  unique_percentage: content("Unique percentage", "Distinct values, as a share of those that are not null.", TREND, {
    unit: "percent",
  }),
  allowed_values: content("Allowed values", "Every value is one of these, or null.", ["values"]),
  regex: content("Column regex", "Every value matches the pattern from start to end, or is null.", ["pattern"]),
  numeric_range: content("Numeric range", "Every value is in this range, ends included.", ["lowest", "highest"]),
  date_range: content("Date range", "Every value is in this range, such as 2024-12-31 or 2024-12-31 18:00, in UTC.", [
    "lowest",
    "highest",
  ]),
  mean: content("Numeric mean", "The mean of the column.", TREND),
  median: content("Numeric median", "The median of the column.", TREND),
  relation: content(
    "Column relation",
    "The share of values that are found in a column of another dataset.",
    ["other_dataset", "other_column", "minimum"],
    { unit: "percent", start: { minimum: 100 } },
  ),
  schema: {
    label: "Schema",
    family: "Schema",
    help: "The dataset has these columns, with these types.",
    fields: ["expected", "match"],
    start: { match: "additions" },
  },
  column_count: {
    label: "Column count",
    family: "Schema",
    help: "How many columns it has.",
    fields: ["minimum", "maximum"],
  },
};

export const FAMILIES = [...new Set(Object.values(KINDS).map((kind) => kind.family))];

export const MATCHES = {
  additions: "New columns are allowed",
  strict: "New columns are allowed, and then required",
  any_order: "Exactly these, in any order",
  exact: "Exactly these, in this order",
};

export function formatValue(kind: string, value: number): string {
  const { unit } = KINDS[kind];
  if (unit === "seconds") return formatDuration(value * 1000).replace(/ 0 (s|min)$/, "");
  return value.toLocaleString("en-US", { maximumSignificantDigits: 21 }) + (unit === "percent" ? "%" : "");
}

/** Says what a rule asks, in a few words. */
export function summaryOf(rule: Rule): string {
  const number = (value: number | null | undefined) => (value == null ? null : formatValue(rule.kind, value));
  const [low, high] = [rule.lowest ?? number(rule.minimum), rule.highest ?? number(rule.maximum)];
  return [
    low && high ? `${low} to ${high}` : low ? `at least ${low}` : high && `at most ${high}`,
    rule.max_change != null && `changes by at most ${number(rule.max_change)}`,
    rule.learned && `like the last ${rule.learned.builds} builds`,
    rule.values && `one of ${rule.values.join(", ")}`,
    rule.pattern && `matches ${rule.pattern}`,
    rule.other_column && `found in the other dataset's ${rule.other_column}`,
    rule.expected && `has ${rule.expected.map((column) => column.name).join(", ")}`,
    rule.ignore_empty && "without empty transactions",
    rule.escalate_after && `critical after ${rule.escalate_after} in a row`,
  ]
    .filter(Boolean)
    .join(" · ");
}
