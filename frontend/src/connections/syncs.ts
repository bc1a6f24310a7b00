import type { SourceColumn, SyncDefinition } from "./api";

export const MODES = {
  whole: { label: "Whole table", hint: "Each build reads every row, so changes and deletions arrive too." },
  new: { label: "New rows", hint: "Each build adds the rows that are new. A change to an old row does not arrive." },
  changed: {
    label: "New and changed rows",
    hint: "Each build adds new rows, and replaces changed ones by their key. Deleted rows stay.",
  },
};
export type Mode = keyof typeof MODES;

export const modeOf = ({ cursor, key }: SyncDefinition): Mode => (key?.length ? "changed" : cursor ? "new" : "whole");
export const keepsHistory = ({ cursor, files }: SyncDefinition) => Boolean(cursor || files);
export const sourceOf = ({ table, files }: SyncDefinition) => table || files || "a query";

export function describeMode(sync: SyncDefinition) {
  if (sync.files) return "New and changed files";
  const mode = modeOf(sync);
  if (mode === "whole") return sync.query ? "Whole result" : MODES.whole.label;
  return `${MODES[mode].label}, by ${sync.cursor}${mode === "changed" ? ` and the key ${sync.key!.join(", ")}` : ""}`;
}

const OF_CHANGE = /updat|modif|chang|edit|version/i;
const OF_CREATION = /creat|insert|added|logged|received/i;
const isTime = ({ type }: SourceColumn) => type.startsWith("timestamp");
const isWhole = ({ type }: SourceColumn) => /int$|^decimal\(\d+,0\)$/.test(type);

export const suggestKey = (columns: SourceColumn[], primaryKey: string[]) =>
  primaryKey.length ? primaryKey : columns.flatMap(({ name }) => (name.toLowerCase() === "id" ? name : []));

/** A wrong cursor misses or repeats rows, so a column is suggested only if its name or role says that it grows. */
export function suggestCursor(mode: Mode, columns: SourceColumn[], primaryKey: string[]) {
  const key = suggestKey(columns, primaryKey);
  const rules: ((column: SourceColumn) => boolean)[] =
    mode === "changed"
      ? [
          (column) => isTime(column) && OF_CHANGE.test(column.name),
          // SQLite keeps its times as text.
          ({ name }) => /^(last_?)?(updated|modified|changed)(_?(at|on|time))?$/i.test(name),
        ]
      : [
          (column) => isWhole(column) && key.length === 1 && key[0] === column.name,
          (column) => isTime(column) && OF_CREATION.test(column.name),
        ];
  return rules.flatMap((holds) => columns.filter((column) => column.can_be_cursor && holds(column)))[0]?.name;
}

/** Suggests a dataset's name: the table's own, or else what the pattern's files have in common. */
export function nameFor({ table = "", files = "" }: SyncDefinition) {
  if (table)
    return (/"((?:[^"]|"")*)"$/.exec(table)?.[1].replaceAll('""', '"') ?? table.split(".").at(-1)!).replaceAll(
      "/",
      "_",
    );
  const parts = files
    .split("/")
    .map((part) => part.replace(/[*?].*|(\.\w{1,8})?(\.(gz|zip))?$/i, "").replace(/[-_. ]+$/, ""));
  return parts.findLast(Boolean) ?? "";
}

const logicOf = ({ table = "", query = "", files = "", cursor = "", key = [], as_text = [] }: SyncDefinition) =>
  JSON.stringify(files ? [files] : [table, query, cursor, key, as_text]);

/** A sync of files applies new answers by itself, so those cause no rebuild. */
export const readsTheSame = (a: SyncDefinition, b: SyncDefinition) => logicOf(a) === logicOf(b);

/** Returns the narrowest pattern that matches this file. Nothing escapes a star. */
export const patternOf = (file: string) => file.replaceAll("*", "?");

/** Widens a single file's name to those that differ in their numbers, or else to its neighbours of the same format. */
export function patternLike(files: string) {
  const [, stem, ending] = /^([^*?]+?)((?:\.[a-z]\w{0,7})(?:\.gz|\.zip)?)$/i.exec(files) ?? [];
  if (!stem) return;
  return (/\d/.test(stem) ? stem.replace(/\d+([-_.]\d+)*/g, "*") : stem.replace(/[^/]*$/, "*")) + ending;
}
