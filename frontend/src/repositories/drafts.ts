/** What is typed and not committed stays in this browser until it is committed or discarded. All its tabs share it. */

import { create } from "zustand";

import { useMe } from "../api/me";

const PREFIX = "flintbook.uncommitted ";

export interface Draft {
  /** The draft belongs to this branch, and to the file that was opened there. A new file's is "". */
  at: string;
  opened: string;
  base: string;
  old_path: string | null;
  path: string;
  text: string;
}

function stored(): Record<string, Draft> {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  return Object.fromEntries(keys.map((key) => [key, JSON.parse(localStorage.getItem(key)!)]));
}

const useAll = create<Record<string, Draft | null>>(stored);
// The browser's storage had no room for these drafts, so they would go with the page.
const onlyInMemory = new Set<string>();

addEventListener("storage", ({ key, newValue }) => {
  if (key?.startsWith(PREFIX) && !onlyInMemory.has(key)) useAll.setState({ [key]: JSON.parse(newValue ?? "null") });
});
addEventListener("beforeunload", (event) => onlyInMemory.size > 0 && event.preventDefault());

function put(key: string, draft: Draft | null) {
  try {
    if (draft) localStorage.setItem(key, JSON.stringify(draft));
    else localStorage.removeItem(key);
    onlyInMemory.delete(key);
  } catch {
    onlyInMemory.add(key);
  }
  useAll.setState({ [key]: draft });
}

/** Returns the user's drafts in a repository, on all its branches. */
export function useDrafts(id: string) {
  const prefix = `${PREFIX}${useMe().username} ${id} `;
  const all = useAll();
  const keyOf = (at: string, opened: string) => prefix + JSON.stringify([at, opened]);
  const keys = Object.keys(all).filter((key) => key.startsWith(prefix));
  return {
    list: keys.sort().flatMap((key) => all[key] ?? []),
    find: (at: string, opened: string) => all[keyOf(at, opened)] ?? undefined,
    keep: (draft: Draft) => put(keyOf(draft.at, draft.opened), draft),
    forget: (draft: Draft) => put(keyOf(draft.at, draft.opened), null),
  };
}
