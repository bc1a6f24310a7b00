import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";

import { api, data } from "../../api/client";
import { livePage } from "../../api/liveQuery";
import { showToast } from "../../ui/toast";
import { useSession } from "../../workbook-state/context";
import type { WorkbookSession } from "../../workbook-state/session";
import { reveal } from "../../workbook-state/ui";

/** Returns the branch's revisions, newest first, as a live view. */
export function useRevisions() {
  const session = useSession();
  const query = useInfiniteQuery({
    queryKey: ["revisions", session.id, session.branch],
    queryFn: (page) =>
      livePage(
        page,
        api.GET("/api/workbooks/{id}/revisions", {
          params: { ...session.params, query: { branch: session.branch, before: page.pageParam } },
        }),
      ),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page.next ?? undefined,
    gcTime: 0,
  });
  const revisions = useMemo(() => query.data?.pages.flatMap((page) => page.revisions), [query.data]);
  return { query, revisions };
}

export function useChanges(revision: number) {
  const { id } = useSession();
  return useQuery({
    queryKey: ["revision", id, revision],
    queryFn: () => data(api.GET("/api/workbooks/{id}/revisions/{revision}", { params: { path: { id, revision } } })),
    staleTime: Infinity,
    placeholderData: keepPreviousData,
  });
}

/** Brings back one node or the global code, or without `item` the whole workbook. */
export async function restore(session: WorkbookSession, revision: number, item?: string) {
  const edited = await session.editBy((since) =>
    api.POST("/api/workbooks/{id}/restore", { params: session.params, body: { revision, item, since } }),
  );
  if (!edited) return;
  if (item && item in session.state.nodes) reveal(item);
  const message = edited.made ? "Restored. What it replaced stays in the history." : "That is how it is now.";
  showToast({ message, icon: "history" });
}
