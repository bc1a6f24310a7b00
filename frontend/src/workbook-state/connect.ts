import { api } from "../api/client";
import type { WorkbookSession } from "./session";

/** Keeps a session in step with the server and with other tabs, until the returned function is called. */
export function connect(session: WorkbookSession): () => void {
  let started = false;
  const stopObserving = session.store.subscribe((state, previous) => {
    if (state.selection[0] !== previous.selection[0]) session.sharePlace();
    if (started || !state.info || !state.revision) return;
    started = true;
    session.drafts.recover();
    // This is only a head start: a run asks for its module again, and reports any refusal.
    if (!state.info.cannot_run)
      api.POST("/api/workbooks/{id}/module/prepare", { params: session.params }).catch(() => {});
  });
  const stopWatching = session.watch();
  const part = () => session.part();
  addEventListener("pagehide", part);

  return () => {
    removeEventListener("pagehide", part);
    session.drafts.flush().catch(() => {});
    stopObserving();
    stopWatching();
  };
}
