/** These functions find which columns can be meant at a place in code. */

export interface Column {
  name: string;
  type: string;
}

/** Tables go by the name that the code uses for each. */
export type Tables = Map<string, Column[]>;

export const wordsIn = (text: string) => new Set(text.toLowerCase().match(/\w+/g));

/** Returns the table that `qualifier.` names in a query, either in any letter case or by an alias. */
export function sqlTable(query: string, qualifier: string, tables: Tables): string | undefined {
  const named = (word: string) => [...tables.keys()].find((name) => name.toLowerCase() === word.toLowerCase());
  const pairs = [...query.matchAll(/(?<![\w.])(?=(\w+)`?\s+(?:as\s+)?`?(\w+))/gi)];
  const aliased = pairs.find(([, table, alias]) => alias.toLowerCase() === qualifier.toLowerCase() && named(table));
  return named(aliased?.[1] ?? qualifier);
}

/** Returns the table in `flights.` or `flights["`, given the text up to there. */
export const qualifierAtEnd = (before: string) => /(?<!\w)(\w+)`?(?:\.`?|\[\[?["'])$/.exec(before.slice(-300))?.[1];

export const isIdentifier = (name: string) => /^[A-Za-z_]\w*$/.test(name);

export const sqlName = (name: string) => (isIdentifier(name) ? name : `\`${name.replaceAll("`", "``")}\``);

export const insideQuotes = (name: string, quote: string) =>
  JSON.stringify(name)
    .slice(1, -1)
    .replaceAll("'", quote === "'" ? "\\'" : "'");

export const columnsOf = (tables: Tables, only?: string) =>
  [...tables]
    .filter(([table]) => only === undefined || table === only)
    .flatMap(([table, columns]) => columns.map((column) => ({ ...column, table })));
