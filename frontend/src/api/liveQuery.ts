import { type InfiniteData, type Query, type QueryKey, replaceEqualDeep } from "@tanstack/react-query";

import { queryClient } from "./client";
import { type Call, LiveView } from "./live";

// A query that loads page by page has a view for each page.
const views = new WeakMap<Query, Map<unknown, LiveView<unknown>>>();
// A page's answer waits here while its query is being fetched, since the pages to compare it with are not in yet.
const waiting = new WeakMap<LiveView<unknown>, () => void>();

/** Makes the `queryFn` of a live view. The server keeps the query current for as long as it is shown. */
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
  const view = pages.get(page)!;
  waiting.delete(view);
  return view.fetch(call) as Promise<T>;
}

function viewOf(query: Query, page: unknown, isPaged: boolean) {
  let refetchedFor: unknown;

  function showPage(answer: unknown) {
    if (query.state.fetchStatus !== "idle") return void waiting.set(view, () => showPage(answer));
    waiting.delete(view);
    const { pages = [], pageParams = [page] } = (query.state.data ?? {}) as Partial<InfiniteData<unknown>>;
    if (!pageParams.includes(page)) return view.stop();
    if (pages.length <= 1) return void query.setData({ pages: [answer], pageParams }, { manual: true });
    const shown = pages[pageParams.indexOf(page)];
    // Each fetch brings this answer again, so while another page fails, only a new answer is worth another try.
    if (query.state.error ? answer === refetchedFor : replaceEqualDeep(shown, answer) === shown) return;
    refetchedFor = answer;
    // A change in one page can move where the next one starts.
    void queryClient.refetchQueries({ queryKey: query.queryKey, exact: true });
  }

  const view: LiveView<unknown> = new LiveView({
    isWanted: () => query.isActive(),
    onAnswer: isPaged ? showPage : (answer) => query.setData(answer, { manual: true }),
    onRefusal(error) {
      waiting.delete(view);
      query.setState({ status: "error", error });
    },
  });
  return view;
}

queryClient.getQueryCache().subscribe(({ type, query }) => {
  if (type === "updated" && query.state.fetchStatus === "idle")
    for (const view of views.get(query)?.values() ?? []) if (waiting.has(view)) setTimeout(() => waiting.get(view)?.());
  if (type !== "observerRemoved" && type !== "observerOptionsUpdated") return;
  if (!query.isActive()) views.get(query)?.forEach((view) => view.stop());
});
