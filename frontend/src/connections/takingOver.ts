import type { Schemas } from "../api/client";
import { countOf } from "../ui/time";

export const isForeign = (found: Schemas["Destination"] | undefined) => !!found?.exists && !found.is_own;

/** Says what a user agrees to by letting an export write to a table that it did not create. */
export function describeTakingOver(table: string, isUpsert: boolean, { estimated_rows: rows }: Schemas["Destination"]) {
  const exists = `${table} exists${rows ? `, with about ${countOf(rows, "row")},` : ""} and this export did not create it.`;
  return isUpsert
    ? {
        warning: `${exists} Each send overwrites its rows that have the same key.`,
        consent: `Overwrite rows of ${table}`,
      }
    : {
        warning: `${exists} Each send deletes all its rows, and writes the dataset's.`,
        consent: `Replace all rows of ${table}`,
      };
}
