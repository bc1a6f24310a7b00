import { useEffect, useMemo } from "react";
import { useStore } from "zustand";

import { coalesced } from "../../api/coalesce";
import { listen, type LiveEvent, useLive } from "../../api/live";
import type { Explorer } from "./explorer";

const PAUSE_MS = 500;
const POLL_MS = 10_000;
const IRRELEVANT = ["log", "presence", "left"];

/** Loads the graph and follows events. Where some can't be heard, it also asks again now and then. */
export function useLiveGraph(explorer: Explorer) {
  const watch = useStore(explorer.store, (state) => state.graph.watch);
  const hearsAll = useStore(explorer.store, (state) => state.graph.watches_all);
  const hear = useMemo(() => {
    const refresh = coalesced(explorer.load, PAUSE_MS);
    return ({ kind }: LiveEvent) => IRRELEVANT.includes(kind) || refresh();
  }, [explorer]);

  useEffect(() => void explorer.load(), [explorer]);
  useLive(null, hear);
  useEffect(() => {
    const stops = watch.map((resource) => listen(resource, hear));
    return () => stops.forEach((stop) => stop());
  }, [watch, hear]);
  // No event tells a dataset that it has a new child.
  useEffect(() => {
    addEventListener("focus", explorer.load);
    return () => removeEventListener("focus", explorer.load);
  }, [explorer]);
  useEffect(() => {
    if (hearsAll) return;
    const timer = setInterval(() => document.hidden || hear({ kind: "poll" }), POLL_MS);
    return () => clearInterval(timer);
  }, [hearsAll, hear]);
}
