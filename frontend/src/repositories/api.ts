import { skipToken, useQuery } from "@tanstack/react-query";

import { api, data, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";
import { refetch } from "../api/refetch";

export type Commit = Schemas["GitCommit"];
export type Branch = Schemas["GitBranch"];
export type Entry = Schemas["GitEntry"];
export type Change = Schemas["GitChange"];

/** Every view of a repository gets these props. */
export interface RepositoryView {
  id: string;
  branches: Branch[];
  defaultBranch: string;
  mayEdit: boolean;
  /** These are the branch or commit in the address, and the commit that it stands for. */
  at: string;
  tip: string;
}

export const refreshRepository = (id: string) => refetch(["repository", id]);

/** Returns the repository with its branches, as a live view. */
export function useRepository(id: string) {
  return useQuery({
    queryKey: ["repository", id],
    queryFn: live(() => api.GET("/api/repositories/{id}", { params: { path: { id } } })),
  });
}

/** Fetches something that is named by a git id, and so never changes. */
export const useGitObject = <T>(key: unknown[], queryFn: () => Promise<T>) =>
  useQuery({ queryKey: ["git", ...key], queryFn, staleTime: Infinity });

export const fetchContent = (id: string, blob: string) =>
  data(api.GET("/api/repositories/{id}/blobs/{blob}", { params: { path: { id, blob } } }));

export const useContent = (id: string, blob: string | null) =>
  useQuery({
    queryKey: ["git", id, blob],
    queryFn: blob ? () => fetchContent(id, blob) : skipToken,
    staleTime: Infinity,
  });

/** Returns what a commit has at a path. The last answer stays until the next is in, and `tip` names its commit. */
export function usePlace(id: string, tip: string, path: string | null) {
  const fetchPlace = (path: string) =>
    data(api.GET("/api/repositories/{id}/files", { params: { path: { id }, query: { at: tip, path } } }));
  return useQuery({
    queryKey: ["git", id, tip, path],
    queryFn: path === null ? skipToken : async () => ({ ...(await fetchPlace(path)), tip }),
    staleTime: Infinity,
    placeholderData: (previous) => (previous?.entry.path === path ? previous : undefined),
  });
}

export const whyNotChanged = ({ kind }: Entry) =>
  kind !== "file" && kind !== "executable" && `A ${kind} can be changed only in a clone.`;
