import { useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";
import { refetch } from "../api/refetch";
import type { Language } from "../code/CodeEditor";
import { spell, type Versions } from "../environments/packages";
import { traitsOf } from "../nodes/kinds";
import { outline } from "../nodes/steps/wording";
import { testLines } from "../nodes/testText";

export type Review = Schemas["MergeReview"];
export type Conflict = Schemas["MergeConflict"];
export type Affected = Schemas["AffectedNode"];
export type Fields = Record<string, unknown> | null;

/** An entry holds all that a merge says about one node, or about the global code or the settings. */
export interface Entry {
  id: string;
  title: string;
  conflicts: Conflict[];
  change?: Schemas["MergeChange"];
  affected?: Affected;
  tests?: Schemas["JudgedTest"][];
}

const LABELS: Record<string, string> = {
  recipe: "steps",
  write: "write mode",
  reads_outside: "reads outside data",
  accelerate: "acceleration",
  python_packages: "Python packages",
  r_packages: "R packages",
  dataset_of: "takes over the dataset of",
};
const UNLISTED = ["id", "item", "code", "recipe", "description", "tests", "rid"];

export const useReview = (id: number) =>
  useQuery({ queryKey: ["merge", id], queryFn: live(() => api.GET("/api/merges/{id}", { params: { path: { id } } })) });

/** Makes a step of the merge. It stays pending until the page shows its outcome. */
export function useStep<T = void>(
  review: Review,
  step: (params: { path: { id: number } }, value: T) => Promise<unknown>,
) {
  return useMutation({
    mutationFn: (value: T) => step({ path: { id: review.id } }, value),
    onSettled: () => refetch(["merge", review.id]),
  });
}

export const isLive = ({ status }: Review) => status === "preview" || status === "requested";

/** Says which nodes failed, and where. It is empty if none did. */
export function failures({ affected = [], source }: Review) {
  const failed = affected.filter(({ state, job }) => state === "pending" && job?.status === "failed");
  const sentence = (onSource: boolean, where: string) => {
    const names = failed.filter((node) => Boolean(node.failed_on_source) === onSource).map(({ name }) => name);
    return names.length > 0 ? [`${names.join(", ")} failed ${where}.`] : [];
  };
  return [...sentence(false, "with the merged logic"), ...sentence(true, `on ${source}`)].join(" ");
}

export const unresolved = (conflicts: Conflict[] = []) => conflicts.filter((conflict) => !conflict.resolution);

/** Lists conflicts first, then changes, then what is only affected, and then what is only tested. */
export function entriesOf({ conflicts = [], changes, affected = [], tests = [] }: Review): Entry[] {
  const entries = new Map<string, Entry>();
  const entry = (id: string, title: string) =>
    entries.get(id) ?? entries.set(id, { id, title, conflicts: [] }).get(id)!;
  for (const conflict of conflicts) entry(conflict.item, conflict.titles[0]).conflicts.push(conflict);
  for (const change of changes) entry(change.id, change.title).change = change;
  for (const node of affected) entry(node.id, node.name).affected = node;
  for (const test of tests) (entry(test.node, test.node_name).tests ??= []).push(test);
  return [...entries.values()];
}

export function tagOf({ conflicts, change, affected }: Entry) {
  if (unresolved(conflicts).length) return { text: "Conflict", intent: "danger" } as const;
  if (!change)
    return { text: conflicts.length ? "Resolved" : affected ? "Affected" : "Tested", intent: "none" } as const;
  if (!change.before) return { text: "Added", intent: "success" } as const;
  return change.after
    ? ({ text: "Modified", intent: "primary" } as const)
    : ({ text: "Deleted", intent: "warning" } as const);
}

export function languageOf(fields: Fields, field: string): Language {
  if (field === "description") return "markdown";
  if (field === "tests") return "text";
  const kind = String(fields?.kind ?? fields?.id).replace("global:", "");
  return traitsOf({ kind }).language ?? "text";
}

/** The steps of a no-code node stand for its code. */
export function textOf(fields: Fields, field: string) {
  if (field === "tests") return testLines(fields?.tests);
  return field === "code" && traitsOf(fields).hasSteps ? outline(fields?.recipe) : String(fields?.[field] ?? "");
}

export const labelOf = (field: string) => LABELS[field] ?? field.replaceAll("_", " ");

export function showField(fields: Fields, field: string): string {
  const value = fields?.[field];
  if (value && field.endsWith("_packages")) return showValue(spell(value as Versions));
  if (value && field === "profile") {
    const { name, version } = value as Schemas["ProfileChoice"];
    return `${name} (version ${version.slice(0, 8)})`;
  }
  return showValue(value);
}

function showValue(value: unknown): string {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.map(showValue).join(", ") || "none";
  return typeof value === "string" ? value : value == null ? "none" : JSON.stringify(value);
}

/** Returns the fields that differ, apart from the texts. Every field counts, so that nothing is merged unseen. */
export function differingFields(before: Fields, after: Fields) {
  // A new node may connect without the switch, so "no" would mislead.
  const hasSwitch = before?.reads_outside || after?.reads_outside;
  return Object.keys({ ...before, ...after })
    .filter((name) => !UNLISTED.includes(name) && (name !== "reads_outside" || hasSwitch))
    .map((name) => ({
      name: labelOf(name),
      before: showField(before, name),
      after: showField(after, name),
    }))
    .filter((field) => field.before !== field.after);
}

/** Says what a conflict is about, and what choosing the target's side or the source's does. */
export function wordsFor({ kind, field, titles, ours }: Conflict, { source, target }: Review) {
  const [name, ...others] = titles;
  const [holder, deleter] = ours ? [target, source] : [source, target];
  const keepOrDelete = [`Keep ${name}`, `Delete ${name}`];
  const isTable = traitsOf(ours).hasCells && field === "code";
  const fates = ours ? keepOrDelete : keepOrDelete.reverse();
  const sides = [`Keep ${target}'s`, `Take ${source}'s`];
  return {
    field: {
      problem: `Both branches changed the same part of its ${isTable ? "table" : labelOf(field ?? "code")}.`,
      choices: sides,
    },
    deleted: { problem: `${deleter} deleted it, and ${holder} changed it.`, choices: fates },
    missing: { problem: `${deleter} deleted it, but on ${holder} it is read by ${others.join(", ")}.`, choices: fates },
    name: {
      problem: `Two different nodes are named ${name}. The other one gets a number after its name.`,
      choices: [`${target}'s keeps the name`, `${source}'s keeps the name`],
    },
    outputs: {
      problem: `Its outputs (${others.join(", ")}) don't go with how the other branch saves, reads or splits it. If they stay, the first takes over its dataset and its readers.`,
      choices: [`Follow ${target}'s outputs`, `Follow ${source}'s outputs`],
    },
    cycle: {
      problem: `Together the branches make a cycle: ${[...titles, name].join(" → ")}.`,
      choices: [`Keep ${target}'s connections`, `Take ${source}'s connections`],
    },
  }[kind];
}
