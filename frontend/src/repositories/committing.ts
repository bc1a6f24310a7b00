import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api, ApiError, type Schemas } from "../api/client";
import { showToast } from "../ui/toast";
import { type RepositoryView, refreshRepository } from "./api";
import { repositoryUrl } from "./links";

export type Edit = Pick<Schemas["GitEdit"], "base" | "old_path" | "path" | "text">;
export type Committing = ReturnType<typeof useCommitting>;

/** The server sends this with its refusal when someone else changed the same lines, or took the file away. */
export interface Clash {
  base: string;
  old_path: string | null;
  theirs: string | null;
  mine: string;
}

export const clashIn = (error: unknown) => (error instanceof ApiError && (error.body.clash as Clash)) || undefined;

export function defaultMessage({ old_path, path }: Edit) {
  if (old_path === null) return `Add ${path}`;
  if (path === null) return `Delete ${old_path}`;
  return path === old_path ? `Edit ${path}` : `Rename ${old_path} to ${path}`;
}

/** Holds a commit's message and branch, sends an edit with them, and then shows the result. */
export function useCommitting({ id, at, branches }: RepositoryView, onCommitted: () => void) {
  const navigate = useNavigate();
  const [form, setForm] = useState({ message: "", wantsBranch: false, newBranch: "" });
  const isOnBranch = branches.some(({ name }) => name === at);
  const isNewBranch = form.wantsBranch || !isOnBranch;
  const branch = isNewBranch ? form.newBranch.trim() : at;
  const sending = useMutation({
    async mutationFn(edit: Edit) {
      const { base, old_path, path, text } = edit;
      const message = form.message.trim() || defaultMessage(edit);
      const body = { base, old_path, path, text, message, branch, is_new_branch: isNewBranch };
      await api.POST("/api/repositories/{id}/commits", { params: { path: { id } }, body });
      await refreshRepository(id);
      await navigate(repositoryUrl(id, branch, path ?? ""));
      onCommitted();
      showToast({ message: `Committed to ${branch}.`, icon: "git-commit" });
    },
    meta: { showsItsOwnError: true },
  });
  const change = (part: Partial<typeof form>) => setForm({ ...form, ...part });
  return { at, isOnBranch, isNewBranch, branch, form, change, sending };
}
