import { useQuery } from "@tanstack/react-query";

import { api, type Schemas } from "../../../api/client";
import { live } from "../../../api/liveQuery";
import { useSession } from "../../../workbook-state/context";
import { OWN_WORK } from "../../../workbook-state/queue";
import type { WorkbookSession } from "../../../workbook-state/session";
import { newId } from "../../../workbook-state/types";
import { reveal } from "../../../workbook-state/ui";

export type Command = Schemas["CommandOut"];
export type InputTypes = NonNullable<Schemas["CommandIn"]["types"]>;

/** `keepsVariables` also means that the user chooses the type in which a node arrives. */
export const CONSOLES = {
  python: { label: "Python", keepsVariables: true, example: (node: string) => `${node}.limit(10)` },
  sql: { label: "SQL", keepsVariables: false, example: (node: string) => `SELECT count(*) FROM ${node}` },
  r: { label: "R", keepsVariables: true, example: (node: string) => `summary(${node})` },
};
export type ConsoleLanguage = keyof typeof CONSOLES;

const ROUTE = "/api/workbooks/{id}/console/{language}";
const params = ({ id, branch }: WorkbookSession, language: ConsoleLanguage) => ({
  path: { id, language },
  query: { branch },
});

export function useCommands(language: ConsoleLanguage) {
  const session = useSession();
  return useQuery({
    queryKey: [OWN_WORK, "console", session.id, session.branch, language],
    queryFn: live(() => api.GET(ROUTE, { params: params(session, language) })),
  });
}

let sending: Promise<unknown> = Promise.resolve();

/** Commands reach the server in the order in which they were entered. */
export function runCommand(session: WorkbookSession, language: ConsoleLanguage, text: string, types: InputTypes) {
  const sent = sending.then(async () => {
    await session.settleCode();
    await api.POST(ROUTE, { params: params(session, language), body: { text, types } });
  });
  sending = sent.catch(() => {});
  return sent;
}

export const resetConsole = (session: WorkbookSession, language: ConsoleLanguage) =>
  api.DELETE(ROUTE, { params: params(session, language) });

export async function addToGraph(session: WorkbookSession, job: string) {
  const node = newId();
  const edited = await session.editBy((since) =>
    api.POST("/api/workbooks/{id}/nodes-from-console", { params: session.params, body: { job, node, since } }),
  );
  if (edited) reveal(node);
}
