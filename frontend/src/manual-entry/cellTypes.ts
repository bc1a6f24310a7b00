export const TYPE_NAMES = {
  string: "String",
  int: "Integer",
  bigint: "Long",
  double: "Double",
  boolean: "Boolean",
  date: "Date",
};

export type ColumnType = keyof typeof TYPE_NAMES;

// A double always keeps this many digits.
const EXACT_DIGITS = 15;

const isInteger = (bits: number) => (text: string) =>
  /^-?\d{1,40}$/.test(text) && BigInt.asIntN(bits, BigInt(text)) === BigInt(text);

const FITS: Record<ColumnType, (text: string) => boolean> = {
  string: () => true,
  int: isInteger(32),
  bigint: isInteger(64),
  double: (text) => /^-?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$/i.test(text),
  boolean: (text) => /^(true|false|1|0)$/i.test(text),
  date: (text) => /^\d{4}-\d\d-\d\d$/.test(text) && Boolean(new Date(text).toJSON()?.startsWith(text)),
};

/** Says whether a run will accept the cell. An empty cell is null, and only a run judges any other type. */
export function fits(cell: string | null, type: string): boolean {
  const text = cell?.trim().replace(/^\+/, "");
  return !text || !(type in FITS) || FITS[type as ColumnType](text);
}

/** Says whether two spellings would become one number. */
const hasTwins = (texts: string[], read: (text: string) => number | bigint) =>
  new Set(texts.map(read)).size < new Set(texts).size;

/** Returns the narrowest type that changes no cell: 007, +4412, 1.10 beside 1.1 and very long ids stay text. */
export function inferType(cells: (string | null)[]): ColumnType {
  const texts = cells.flatMap((cell) => cell?.trim() || []);
  const all = (test: (text: string) => boolean) => texts.length > 0 && texts.every(test);
  if (all((text) => /^(true|false)$/i.test(text))) return "boolean";
  if (all(FITS.date)) return "date";
  if (!all((text) => /^-?(0|[1-9]\d*)(\.\d+(e[-+]?\d\d?)?)?$/i.test(text))) return "string";
  if (all(FITS.bigint)) return hasTwins(texts, BigInt) ? "string" : all(FITS.int) ? "int" : "bigint";
  const digits = (text: string) => text.replace(/e.*|\D/gi, "").replace(/^0+/, "").length;
  return all((text) => digits(text) <= EXACT_DIGITS) && !hasTwins(texts, Number) ? "double" : "string";
}
