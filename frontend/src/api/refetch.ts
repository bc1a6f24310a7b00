import type { QueryKey } from "@tanstack/react-query";

import { queryClient } from "./client";

/** Fetches after a change. A request under way may predate it, so another follows, which a burst of changes shares. */
export async function refetch(queryKey: QueryKey) {
  const invalidate = () => queryClient.invalidateQueries({ queryKey }, { cancelRefetch: false });
  if (queryClient.isFetching({ queryKey })) await invalidate();
  await invalidate();
}
