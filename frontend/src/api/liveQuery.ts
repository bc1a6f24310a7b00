import { type InfiniteData, type Query, type QueryKey, replaceEqualDeep } from "@tanstack/react-query";

import { queryClient } from "./client";
import { type Call, LiveView } from "./live";

// A query that loads page by page has a view for each page.
const views = new WeakMap<Query, Map<unknown, LiveView<unknown>>>();

/** A `queryFn` for a route that is a live view. The server keeps the query current for as long as it is shown. */
export const live =
  <T>(call: (context: { signal: AbortSignal }) => Call<T>) =>
  (context: { queryKey: QueryKey; signal: AbortSignal }) =>
    fetchAndWatch(context.queryKey, null, false, call(context));

/** An infinite query's `queryFn` calls this in place of `live`. */
export const livePage = <T>({ queryKey, pageParam }: { queryKey: QueryKey; pageParam: unknown }, call: Call<T>) =>
  fetchAndWatch(queryKey, pageParam, true, call);

function fetchAndWatch<T>(queryKey: QueryKey, page: unknown, isPaged: boolean, call: Call<T>) {
  const query = queryClient.getQueryCache().find({ queryKey })!;
  const pages = views.get(query) ?? views.set(query, new Map()).get(query)!;
  if (!pages.has(page)) pages.set(page, viewOf(query, page, isPaged));
  return pages.get(page)!.fetch(call) as Promise<T>;
}

function viewOf(query: Query, page: unknown, isPaged: boolean) {
  const view: LiveView<unknown> = new LiveView({
    isWanted: () => query.isActive(),
    onAnswer(answer) {
      if (!isPaged) return void query.setData(answer, { manual: true });
      const { pages = [], pageParams = [page] } = (query.state.data ?? {}) as Partial<InfiniteData<unknown>>;
      const shown = pages[pageParams.indexOf(page)];
      if (!pageParams.includes(page)) view.stop();
      else if (pages.length <= 1) query.setData({ pages: [answer], pageParams }, { manual: true });
      // A change in one page can move where the next one starts.
      else if (query.state.error || replaceEqualDeep(shown, answer) !== shown)
        void queryClient.refetchQueries({ queryKey: query.queryKey, exact: true });
    },
    onRefusal: (error) => query.setState({ status: "error", error }),
  });
  return view;
}

queryClient.getQueryCache().subscribe(({ type, query }) => {
  if (type !== "observerRemoved" && type !== "observerOptionsUpdated") return;
  if (!query.isActive()) views.get(query)?.forEach((view) => view.stop());
});
