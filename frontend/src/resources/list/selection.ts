export interface Selection {
  ids: ReadonlySet<string>;
  /** The keyboard is on the cursor's row, and a range starts from the anchor's. */
  cursor?: string;
  anchor?: string;
}

export const NOTHING: Selection = { ids: new Set() };

export function select(current: Selection, rows: string[], id: string, mode: "only" | "toggle" | "range"): Selection {
  const anchor = current.anchor === undefined ? -1 : rows.indexOf(current.anchor);
  if (mode === "range" && anchor >= 0) {
    const index = rows.indexOf(id);
    return { ...current, cursor: id, ids: new Set(rows.slice(Math.min(anchor, index), Math.max(anchor, index) + 1)) };
  }
  const ids = new Set(mode === "toggle" ? current.ids : []);
  if (!ids.delete(id)) ids.add(id);
  return { ids, cursor: id, anchor: id };
}

/** Returns the row that a key leads to, if it is a key that moves. */
export function rowAfterKey(rows: string[], cursor: string | undefined, key: string): string | undefined {
  const at = cursor === undefined ? -1 : rows.indexOf(cursor);
  const targets: Record<string, number> = {
    ArrowDown: at + 1,
    ArrowUp: at - 1,
    PageDown: at + 15,
    PageUp: at - 15,
    Home: 0,
    End: rows.length - 1,
  };
  return key in targets ? rows[Math.max(0, Math.min(targets[key], rows.length - 1))] : undefined;
}
