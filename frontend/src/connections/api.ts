import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { api, data, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";
import { askingFirst } from "../jobs/discarding";
import { datasetKey } from "../resources/useDataset";

export type Connection = Schemas["ConnectionInfo"];
export type ConnectionEntry = Schemas["ConnectionEntry"];
export type Transfer = Schemas["TransferInfo"];
export type SyncDefinition = Schemas["SyncDefinition"];
export type ExportDefinition = Schemas["ExportDefinition"];
export type Preview = Required<Schemas["SourcePreview"]>;
export type SourceColumn = Schemas["SourceColumn"];

export const CONNECTIONS = "connections";
export const NEEDS_CONNECTION = "This needs the editor role on the connection.";
const TYPING_PAUSE_MS = 400;
// Each look starts a connector and logs in to the source, so it is not repeated unasked.
const LOOK = { staleTime: 60_000, refetchOnWindowFocus: false, refetchOnReconnect: false, retry: false };

const pathOf = (id: string) => ({ path: { id } });
export const sourceKey = (connection?: ConnectionEntry) => ["source", connection?.id, connection?.version];

export const useConnections = () =>
  useQuery({ queryKey: [CONNECTIONS, "list"], queryFn: live(() => api.GET("/api/connections")) });

export const useConnection = (id: string) =>
  useQuery({
    queryKey: [CONNECTIONS, id],
    queryFn: live(() => api.GET("/api/connections/{id}", { params: pathOf(id) })),
  });

/** Returns the sync or the export behind a dataset, if it has one. */
export function useTransfer({ id, transfer }: Pick<Schemas["DatasetOut"], "id" | "transfer">, branch: string) {
  const query = useQuery({
    queryKey: [...datasetKey(id), "transfer", branch],
    queryFn: live(() => api.GET("/api/datasets/{id}/transfer", { params: { ...pathOf(id), query: { branch } } })),
    enabled: !!transfer,
  });
  return (transfer && query.data?.transfer) || undefined;
}

export const useListing = (connection: ConnectionEntry, search: string, enabled = true) =>
  useQuery({
    queryKey: [...sourceKey(connection), "browse", search],
    queryFn: ({ signal }) =>
      data(api.POST("/api/connections/{id}/browse", { params: pathOf(connection.id), body: { search }, signal })),
    enabled,
    ...LOOK,
  });

/** The preview stays while other answers are tried on the same source. */
export function usePreview(connection: ConnectionEntry | undefined, definition: SyncDefinition) {
  const { table = "", query = "", files = "", as_text = [], answers = {} } = definition;
  const source = JSON.stringify([connection?.id, table, query, files]);
  const body = { table, query, files, as_text, answers };
  return useQuery({
    queryKey: [...sourceKey(connection), "preview", source, as_text, answers],
    queryFn: ({ signal }) =>
      data(
        api.POST("/api/connections/{id}/preview", { params: pathOf(connection!.id), body, signal }),
      ) as Promise<Preview>,
    enabled: !!connection && !!(table + query + files).trim(),
    placeholderData: (previous, earlier) => (earlier?.queryKey.includes(source) ? previous : undefined),
    ...LOOK,
    // A dialog that is opened again must see a file that has come meanwhile, and ask its question.
    gcTime: 0,
  });
}

/** Says what stands where an export would write its table. */
export const useDestination = (connection: ConnectionEntry | undefined, table: string, exported?: string) =>
  useQuery({
    queryKey: [...sourceKey(connection), "destination", table, exported],
    queryFn: ({ signal }) => {
      const body = { definition: { table }, export: exported };
      return data(api.POST("/api/connections/{id}/destination", { params: pathOf(connection!.id), body, signal }));
    },
    enabled: !!connection && !!table,
    ...LOOK,
    gcTime: 0,
  });

export const testConnection = (body: Schemas["ConnectionTrial"]) => data(api.POST("/api/connection-tests", { body }));

export const build = (dataset: string) =>
  askingFirst((agreed) =>
    data(api.POST("/api/builds", { params: { query: { agreed } }, body: { datasets: [dataset] } })),
  );

/** Returns the text once the user has stopped typing. */
export function useRested(text: string) {
  const [rested, setRested] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setRested(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return rested;
}
