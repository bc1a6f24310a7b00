import { useQuery } from "@tanstack/react-query";
import { create } from "zustand";

import { api, data, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";
import { requestChange } from "../environments/queries";
import type { WorkbookSession } from "../workbook-state/session";
import type { Edit } from "../workbook-state/types";

export type Branch = Schemas["BranchOut"];
export type Merge = Schemas["MergeOut"];

export const useBranchMenu = create(() => ({ isOpen: false }));

export const mergeUrl = (merge: Merge) => `/merges/${merge.id}`;

export function branchUrl(workbook: string, branch: string, node?: string) {
  const query = new URLSearchParams({ ...(branch !== "master" && { branch }), ...(node && { node }) });
  return `/workbooks/${workbook}${query.size ? `?${query}` : ""}`;
}

export function useBranches(id: string) {
  const params = { path: { id } };
  const branches = useQuery({
    queryKey: ["branches", id, "list"],
    queryFn: live(() => api.GET("/api/workbooks/{id}/branches", { params })),
  });
  const merges = useQuery({
    queryKey: ["branches", id, "merges"],
    queryFn: live(() => api.GET("/api/workbooks/{id}/merges", { params })),
  });
  return { branches: branches.data ?? [], merges: merges.data ?? [] };
}

/** Lists each branch after its parent, with its depth. */
export function asTree(branches: Branch[], parent: string | null = null, depth = 0): [Branch, number][] {
  return branches
    .filter((branch) => branch.parent === parent)
    .flatMap((branch): [Branch, number][] => [[branch, depth], ...asTree(branches, branch.name, depth + 1)]);
}

export async function createBranch(session: WorkbookSession, name: string) {
  await session.drafts.flush();
  await api.POST("/api/workbooks/{id}/branches", { params: session.params, body: { name } });
}

/** Makes on the new branch the edits that this one refused. Typed text stays here until it is stored there. */
export async function carryEdits(session: WorkbookSession, branch: string, refused: Edit[]) {
  const drafts = session.state.info?.protected ? Object.values(session.state.drafts) : [];
  const typed = drafts.map(({ id, field, text, base }): Edit => ({ op: "set_text", id, field, text, base }));
  const params = { path: session.params.path, query: { branch } };
  // An environment is stored only once it has installed.
  for (const edit of refused) if (edit.op === "set_environment") await requestChange(params, edit);
  const edits = [...typed, ...refused.filter((edit) => edit.op !== "set_environment")];
  if (!edits.length) return;
  await api.POST("/api/workbooks/{id}/edits", { params, body: { edits, based_on: session.state.revision } });
  for (const { id, field } of drafts) session.drafts.discard(id, field);
}

export async function previewMerge(session: WorkbookSession, intoParent: boolean) {
  await session.settleCode();
  return data(api.POST("/api/workbooks/{id}/merges", { params: session.params, body: { into_parent: intoParent } }));
}
