import type { Schemas } from "../../api/client";
import { LANGUAGE_NAMES } from "../../code/languageNames";
import { readable } from "../../editor/readable";
import { choiceFacts } from "../../environments/packages";
import { INPUT_TYPES } from "../../nodes/inputTypes";
import { logicOf, traitsOf } from "../../nodes/kinds";
import { testLines } from "../../nodes/testText";
import { describeWrite } from "../../nodes/writeModes";
import type { Node } from "../../workbook-state/types";

export type Change = Schemas["ItemChange"];
type Item = NonNullable<Change["after"]>;

export interface TextChange {
  field: "code" | "description" | "tests";
  language: "python" | "sql" | "r" | "markdown" | "text";
  before: string;
  after: string;
}

export interface Described {
  id: string;
  title: string;
  facts: string[];
  texts: TextChange[];
  /** Restoring a node keeps its present name, place and colour, so a change to only those leaves nothing to restore. */
  restorable: boolean;
}

/** Describes one item's change in words, with the texts to show as diffs. */
export function describeChange({ before, after }: Change): Described {
  const item = (after ?? before) as Item;
  const described = { id: item.id!, facts: [], texts: [], restorable: false };
  if ("kind" in item) return { ...described, title: item.name, ...nodeChange(before as Node, after as Node) };
  if ("color" in item) {
    const facts = groupFacts(before as typeof item | null, after as typeof item | null);
    return { ...described, title: `Colour group ${item.name}`, facts };
  }
  if ("ansi" in item) {
    const old = before as typeof item | null;
    const turned = (name: string, key: "ansi" | "accelerate") =>
      (old?.[key] ?? true) !== item[key] && `${name} turned ${item[key] ? "on" : "off"}`;
    const switches = [turned("ANSI mode", "ansi"), turned("Acceleration", "accelerate")];
    return { ...described, title: "Settings", facts: said([...switches, ...choiceFacts(old, item)]) };
  }
  const language = item.id!.slice("global:".length) as "python" | "r";
  const [old, now] = [before, after].map((side) => (side && "code" in side && side.code) || "");
  const texts = changed({ field: "code", language, before: old, after: now });
  return { ...described, title: `Global code (${LANGUAGE_NAMES[language]})`, texts, restorable: true };
}

const changed = (...texts: TextChange[]) => texts.filter((text) => text.before !== text.after);

function groupFacts(before: Schemas["ColorGroup"] | null, after: Schemas["ColorGroup"] | null) {
  if (!before || !after) return [after ? "Added" : "Deleted"];
  return said([
    before.name !== after.name && `Renamed from ${before.name}`,
    before.color !== after.color && "Recoloured",
  ]);
}

function nodeChange(before: Node | null, after: Node | null) {
  const language = traitsOf(after ?? before).language ?? "text";
  const code = (node: Node | null) =>
    !node ? "" : traitsOf(node).hasCells ? readable(node.kind, "code", node.code) : logicOf(node);
  const texts = changed(
    { field: "code", language, before: code(before), after: code(after) },
    { field: "description", language: "markdown", before: before?.description ?? "", after: after?.description ?? "" },
    { field: "tests", language: "text", before: testLines(before?.tests), after: testLines(after?.tests) },
  );
  const as = traitsOf(after ?? before).isOutput ? " as an output" : "";
  if (!before || !after) return { facts: [(after ? "Added" : "Deleted") + as], texts, restorable: true };
  const kept = said([
    before.name !== after.name && `Renamed from ${before.name}`,
    Boolean(after.returned_as && before.returned_as !== after.returned_as) && `Returned as “${after.returned_as}”`,
    before.group !== after.group && (after.group ? "Put in a colour group" : "Taken out of its colour group"),
    (before.x !== after.x || before.y !== after.y) && "Moved",
  ]);
  const restored = said([
    ...inputFacts(before, after),
    Boolean(traitsOf(before).hasSteps) && traitsOf(after).language === "sql" && "Converted to SQL",
    before.template?.version !== after.template?.version &&
      (after.template ? `Uses version ${after.template.version} of ${after.template.title}` : "Converted to code"),
    before.saved !== after.saved && (after.saved ? "Saved as a dataset" : "No longer saved as a dataset"),
    describeWrite(before.write) !== describeWrite(after.write) && `Write mode changed to ${describeWrite(after.write)}`,
    before.reads_outside !== after.reads_outside &&
      (after.reads_outside ? "Reads outside data" : "No longer reads outside data"),
    before.dataset !== after.dataset && "Imports another dataset",
    before.branch !== after.branch && `Reads ${after.branch ? `the branch ${after.branch}` : "the workbook's branch"}`,
    JSON.stringify(before.chart) !== JSON.stringify(after.chart) && (after.chart ? "Chart changed" : "Chart removed"),
    before.shows_plot !== after.shows_plot && `Shows its ${after.shows_plot ? "plot" : "table"}`,
  ]);
  return { facts: [...kept, ...restored], texts, restorable: texts.length + restored.length > 0 };
}

function inputFacts(before: Node, after: Node) {
  const added = after.inputs.flatMap(({ source, alias, type, rows }) => {
    const old = before.inputs.find((edge) => edge.source === source);
    if (!old) return `Input ${alias} added`;
    return [
      old.alias !== alias && `Input ${old.alias} is now called ${alias}`,
      old.type !== type && `Input ${alias} is now of the type ${INPUT_TYPES[type]}`,
      old.rows !== rows && `Input ${alias} now gives ${rows} rows`,
    ];
  });
  const removed = before.inputs.filter(({ source }) => !after.inputs.some((edge) => edge.source === source));
  return [...added, ...removed.map(({ alias }) => `Input ${alias} removed`)];
}

const said = (facts: (string | false)[]) => facts.filter((fact) => fact !== false);
