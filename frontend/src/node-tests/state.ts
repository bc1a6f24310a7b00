import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { create } from "zustand";

import { api, data } from "../api/client";
import { live } from "../api/liveQuery";
import type { Judged } from "../jobs/TestOutcome";
import type { NodeTest } from "../nodes/testText";
import { showError } from "../ui/toast";
import { useSession, useWorkbook } from "../workbook-state/context";
import type { WorkbookSession } from "../workbook-state/session";
import { shownText, storedText } from "../workbook-state/types";

/** This holds the test that is open, by node. */
const useChosen = create<Record<string, string | undefined>>(() => ({}));
export const choose = (node: string, test: string) => useChosen.setState({ [node]: test });

export const testsOf = (session: WorkbookSession, node: string): NodeTest[] =>
  JSON.parse(shownText(session.state, node, "tests") || "[]");

/** Returns the node's tests as they are typed, and the one that is open. */
export function useTests(node: string) {
  const text = useWorkbook((state) => shownText(state, node, "tests"));
  const tests = useMemo((): NodeTest[] => JSON.parse(text || "[]"), [text]);
  const chosen = useChosen((all) => all[node]);
  return { tests, open: tests.find(({ id }) => id === chosen) ?? tests.at(0) };
}

/** Returns the verdicts on a node's tests. None passes while the page has changes that the verdict has not seen. */
export function useVerdicts(node: string): Judged[] {
  const session = useSession();
  const { data: answer } = useQuery({
    queryKey: ["tests", session.id, session.branch],
    queryFn: live(() => api.GET("/api/workbooks/{id}/tests", { params: session.params })),
  });
  const isBehind = useWorkbook(
    ({ revision, drafts }) =>
      revision > (answer?.revision ?? 0) || Object.values(drafts).some(({ field }) => field !== "description"),
  );
  return (answer?.tests ?? [])
    .filter((test) => test.node === node)
    .map((test) => (isBehind && test.verdict === "passed" ? { ...test, verdict: "outdated", job: null } : test));
}

/** Saves a change to one test as typing is saved. */
export function typeInto(session: WorkbookSession, node: string, id: string, change: (test: NodeTest) => NodeTest) {
  const tests = testsOf(session, node).map((test) => (test.id === id ? change(test) : test));
  session.drafts.type(node, "tests", JSON.stringify(tests));
}

/** Makes a change to the list that Undo takes back. */
export async function editTests(session: WorkbookSession, id: string, change: (tests: NodeTest[]) => NodeTest[]) {
  await session.drafts.flush().catch(showError);
  const base = storedText(session.state, id, "tests") ?? "[]";
  return session.edit({ op: "set_text", id, field: "tests", base, text: JSON.stringify(change(JSON.parse(base))) });
}

/** Runs one test of the node, or all, and returns their jobs. What is typed is stored first. */
export async function runTests(session: WorkbookSession, node: string, test?: string): Promise<string[]> {
  try {
    await session.settleCode();
    const body = { ids: [node], test };
    return (await data(api.POST("/api/workbooks/{id}/tests/runs", { params: session.params, body }))).jobs;
  } catch (error) {
    showError(error);
    return [];
  }
}
