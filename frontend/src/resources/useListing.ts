import { useInfiniteQuery } from "@tanstack/react-query";
import { useMemo } from "react";

import { api } from "../api/client";
import { livePage } from "../api/liveQuery";

export type SortOrder = "name" | "-name" | "time" | "-time";

export interface ListingQuery {
  /** The place is a folder's id, or one of PLACES. */
  place: string;
  search?: string;
  kinds?: string[];
  order?: SortOrder;
  limit?: number;
}

const PLACES = ["all", "projects", "shared", "recent", "trash"];

export const isFolderId = (place: string) => !PLACES.includes(place);

/** Returns a list of resources that loads page by page, as a live view. */
export function useListing(query: ListingQuery) {
  const queryKey = ["files", "listing", query];
  const pages = useInfiniteQuery({
    queryKey,
    queryFn: (page) =>
      livePage(
        page,
        api.GET("/api/resources", { params: { query: { ...query, offset: page.pageParam } }, signal: page.signal }),
      ),
    initialPageParam: 0,
    getNextPageParam(last, _all, offset) {
      const next = offset + last.items.length;
      return last.items.length > 0 && next < last.total ? next : undefined;
    },
    // While typing or sorting, the same place's rows stay until the new ones come.
    placeholderData: (previous, earlier) =>
      (earlier?.queryKey[2] as ListingQuery | undefined)?.place === query.place ? previous : undefined,
  });
  const items = useMemo(() => pages.data?.pages.flatMap((page) => page.items) ?? [], [pages.data]);
  async function loadAll() {
    let loaded = pages;
    while (loaded.hasNextPage && !loaded.isError) loaded = await loaded.fetchNextPage({ cancelRefetch: false });
    return loaded.data?.pages.flatMap((page) => page.items) ?? [];
  }
  return { pages, items, loadAll, more: pages.hasNextPage, total: pages.data?.pages[0].total ?? 0 };
}

export type Listing = ReturnType<typeof useListing>;
