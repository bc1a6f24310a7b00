import { queryOptions } from "@tanstack/react-query";

import { api, data, queryClient } from "../api/client";
import { traitsOf } from "../nodes/kinds";
import { readableNodes } from "../nodes/outputs";
import type { WorkbookSession } from "../workbook-state/session";
import type { WorkbookState } from "../workbook-state/types";
import { type Column, type Tables, wordsIn } from "./columns";

/** The version changes whenever the node's columns, or whether they can be trusted, may have changed. */
export function resultVersion(state: WorkbookState, id: string): string {
  const { dataset, job, stale } = state.states[id] ?? {};
  return [id, dataset?.transaction, job?.id, job?.finished_at, stale?.length].join();
}

export const columnsQuery = (session: WorkbookSession, ids: string[]) =>
  queryOptions({
    queryKey: ["columns", session.id, session.branch, ids.map((id) => resultVersion(session.state, id))],
    queryFn: async () =>
      (await data(
        api.POST("/api/workbooks/{id}/columns", { params: session.params, body: { ids } }),
      )) as unknown as Record<string, Column[] | undefined>,
    staleTime: Infinity,
    retry: false,
  });

/** Returns the node's parents, and the nodes that the text names, which a console can read and a save connects. */
export async function tablesFor(session: WorkbookSession, id: string, text: string): Promise<Tables> {
  const { nodes } = session.state;
  const words = wordsIn(id.startsWith("global:") || traitsOf(nodes[id]).language === "python" ? "" : text);
  const named = readableNodes(nodes).filter((node) => node.id !== id && words.has(node.name.toLowerCase()));
  const sources = new Map([
    ...named.map((node) => [node.name, node.id] as const),
    ...(nodes[id]?.inputs ?? []).map((edge) => [edge.alias, edge.source] as const),
  ]);
  if (!sources.size) return new Map();
  const known = await queryClient.fetchQuery(columnsQuery(session, [...sources.values()])).catch(() => undefined);
  return new Map([...sources].map(([name, source]) => [name, known?.[source] ?? []]));
}
