type Query = Record<string, string | undefined>;

function url(id: string, view: string, query: Query) {
  const search = new URLSearchParams(Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]));
  return `/repositories/${id}${view}${search.size ? `?${search}` : ""}`;
}

/** `at` is a branch or a commit's id. Without it, a page shows the default branch. */
export const repositoryUrl = (id: string, at?: string, path?: string) => url(id, "", { at, path });
/** Without a path, the editor starts a new file, which it suggests in `folder`. */
export const editUrl = (id: string, at: string, path: string, folder?: string) =>
  url(id, "/edit", { at, path, folder });
export const commitsUrl = (id: string, at?: string) => url(id, "/commits", { at });
export const commitUrl = (id: string, commit: string, at?: string) => url(id, `/commits/${commit}`, { at });
export const branchesUrl = (id: string, at?: string) => url(id, "/branches", { at });
export const reviewUrl = (id: string, at: string) => url(id, "/review", { at });

export const downloadUrl = (id: string, file: { id: string; path: string }) =>
  `/api/repositories/${id}/blobs/${file.id}/download?${new URLSearchParams({ name: baseName(file.path).slice(-255) })}`;

export const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);
export const folderOf = (path: string) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
export const shortId = (id: string) => id.slice(0, 7);

/** Returns the path that a link in a file leads to, or null if it leaves the repository. */
export function linkedPath(from: string, link: string): string | null {
  if (/^([a-z][\w+.-]*:|\/\/)/i.test(link)) return null;
  const base = `file:///${from.split("/").map(encodeURIComponent).join("/")}`;
  try {
    return decodeURIComponent(new URL(link, base).pathname).slice(1);
  } catch {
    return null;
  }
}
