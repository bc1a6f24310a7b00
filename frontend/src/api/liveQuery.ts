import { type InfiniteData, type Query, type QueryKey, replaceEqualDeep } from "@tanstack/react-query";

import { queryClient } from "./client";
import { type Call, LiveView } from "./live";

interface Context<Page> {
  queryKey: QueryKey;
  signal: AbortSignal;
  pageParam?: Page;
}

// A query that loads page by page has a view for each page.
const views = new WeakMap<Query, Map<unknown, LiveView<unknown>>>();

/** A `queryFn` for a route that is a live view. The server keeps the query current for as long as it is shown. */
export const live =
  <T, Page = unknown>(call: (context: Context<Page>) => Call<T>) =>
  (context: Context<Page>): Promise<T> => {
    const query = queryClient.getQueryCache().find({ queryKey: context.queryKey })!;
    const pages = views.get(query) ?? views.set(query, new Map()).get(query)!;
    const page = context.pageParam;
    if (!pages.has(page)) pages.set(page, viewOf(query, page, "direction" in context));
    return pages.get(page)!.fetch(call(context)) as Promise<T>;
  };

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
