import type { IconName } from "@blueprintjs/core";

import type { Node } from "../workbook-state/types";
import { outline } from "./steps/wording";

/** Traits say what a kind of node is and does. The server's table is workbook/kinds.py. */
interface Traits {
  label: string;
  icon: IconName;
  /** The user types the node's code in this language. */
  language?: "python" | "sql" | "r";
  hasSteps?: boolean;
  /** The node's `code` is a table of typed-in cells, as JSON. */
  hasCells?: boolean;
  /** The node stands for a dataset, and never runs. */
  isImport?: boolean;
  /** The node is one of the tables that its only parent returns, and is drawn as a port on that one's card. */
  isOutput?: boolean;
  /** The code is a function, which may return several outputs. */
  isFunction?: boolean;
  takesInputs?: boolean;
  /** The node reads all its inputs as Spark tables. */
  isQuery?: boolean;
  /** The node's result may be a Spark table, which "Run and cache" stores. */
  mayReturnSpark?: boolean;
  /** "New Transform" and "+" offer the kind, and this key adds one. */
  key?: string;
}

const ON_SPARK = { takesInputs: true, mayReturnSpark: true };

export const NODE_KINDS: Record<Node["kind"], Traits> = {
  python: { label: "Python", icon: "code", language: "python", isFunction: true, ...ON_SPARK, key: "p" },
  sql: { label: "SQL", icon: "database", language: "sql", ...ON_SPARK, isQuery: true, key: "s" },
  r: { label: "R", icon: "function", language: "r", isFunction: true, takesInputs: true, key: "r" },
  nocode: { label: "No-code", icon: "form", hasSteps: true, ...ON_SPARK, isQuery: true, key: "n" },
  table: { label: "Manual entry", icon: "manually-entered-data", hasCells: true },
  import: { label: "Dataset", icon: "th", isImport: true },
  output: { label: "Output", icon: "inheritance", isOutput: true },
};

/** A node that is gone has no traits, and neither has an item that is no node. */
export const traitsOf = (node?: { kind?: unknown } | null): Partial<Traits> =>
  NODE_KINDS[node?.kind as Node["kind"]] ?? {};

export const TRANSFORM_KINDS = (Object.keys(NODE_KINDS) as Node["kind"][]).filter((kind) => NODE_KINDS[kind].key);

/** Returns what the node does, as text to read. The text is empty for a node that only holds data. */
export const logicOf = (node: Node) =>
  traitsOf(node).hasSteps ? outline(node.recipe) : traitsOf(node).language ? node.code : "";
