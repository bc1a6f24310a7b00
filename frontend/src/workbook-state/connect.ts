import { api } from "../api/client";
import { listen, type LiveEvent, sharePlace } from "../api/live";
import { STALENESS_POLL_MS } from "../builds/builds";
import type { WorkbookSession } from "./session";
import type { WorkbookState } from "./types";

// The socket watches a limited number of resources.
const MAX_WATCHED_DATASETS = 150;

/** Keeps a session in step with the server and with other tabs, until the returned function is called. */
export function connect(session: WorkbookSession): () => void {
  const { store } = session;
  const datasets = new Map<string, () => void>();
  let started = false;

  const announce = () => sharePlace(session.id, { branch: session.branch, node: session.state.selection[0] ?? null });

  function refresh() {
    session.refreshInfo();
    session.refreshGraph();
    session.refreshStates();
  }

  function notePeer(event: LiveEvent) {
    const tab = event.tab as string;
    const place = event.place as Record<string, string | null> | undefined;
    const { [tab]: known, ...others } = session.state.peers;
    const isHere = place?.branch === session.branch;
    store.setState({ peers: isHere ? { ...others, [tab]: { user: event.user as string, node: place.node } } : others });
    if (isHere && !known) announce();
  }

  function hear(event: LiveEvent) {
    if (event.kind === "jobs") session.refreshStates();
    else if (event.kind === "graph") {
      if (event.branch === session.branch) session.catchUpWith(event.revision as number);
    } else if (event.kind === "presence" || event.kind === "left") notePeer(event);
    else if (event.kind !== "log") refresh();
    if (event.kind === "watching") {
      store.setState({ peers: {} });
      announce();
    }
  }

  function watchDatasets(state: WorkbookState) {
    const all = Object.values(state.states).flatMap((node) => (node.dataset ? [node.dataset.id] : []));
    const imported = Object.values(state.nodes).flatMap((node) => (node.dataset ? [node.dataset] : []));
    const wanted = new Set([...new Set([...imported, ...all])].slice(0, MAX_WATCHED_DATASETS));
    for (const [id, stop] of datasets) if (!wanted.has(id) && datasets.delete(id)) stop();
    for (const id of wanted) if (!datasets.has(id)) datasets.set(id, listen(id, session.refreshStates));
  }

  const stopObserving = store.subscribe((state, previous) => {
    if (state.selection[0] !== previous.selection[0]) announce();
    if (state.nodes !== previous.nodes || state.states !== previous.states) watchDatasets(state);
    if (started || !state.info || !state.revision) return;
    started = true;
    session.drafts.recover();
    // Only a head start: a run asks for its module again, and reports any refusal.
    if (!state.info.cannot_run)
      api.POST("/api/workbooks/{id}/module/prepare", { params: session.params }).catch(() => {});
  });
  const stopListening = listen(session.id, hear);
  const part = () => session.part();
  addEventListener("pagehide", part);
  const polling = setInterval(() => {
    if (!document.hidden && Object.values(session.state.states).some((node) => node.built_elsewhere))
      session.refreshStates();
  }, STALENESS_POLL_MS);
  refresh();

  return () => {
    clearInterval(polling);
    removeEventListener("pagehide", part);
    session.drafts.flush().catch(() => {});
    stopObserving();
    stopListening();
    for (const stop of datasets.values()) stop();
  };
}
