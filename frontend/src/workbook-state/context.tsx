import { createContext, type ReactNode, use, useEffect, useState } from "react";
import { useStore } from "zustand";

import { connect } from "./connect";
import { WorkbookSession } from "./session";
import type { WorkbookState } from "./types";

const SessionContext = createContext<WorkbookSession | null>(null);

/** Give the provider a key of the id and the branch, since a session serves one of each. */
export function WorkbookProvider({ id, branch, children }: { id: string; branch: string; children: ReactNode }) {
  const [session] = useState(() => new WorkbookSession(id, branch));
  useEffect(() => connect(session), [session]);
  return <SessionContext value={session}>{children}</SessionContext>;
}

export const useSession = () => use(SessionContext)!;

export function useWorkbook<T>(select: (state: WorkbookState) => T): T {
  return useStore(useSession().store, select);
}
