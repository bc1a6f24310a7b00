import { useEffect, useState } from "react";

import { ApiError } from "../api/client";
import { coalesced } from "../api/coalesce";
import { listen } from "../api/live";
import { fetchLog, type Job } from "./job";
import { appended, EMPTY_LOG, type Log } from "./logLines";

const PAUSE_MS = 100;
const RETRY_MS = 2000;

interface Progress {
  id: string;
  log: Log;
  complete: boolean;
  error?: unknown;
}

/** A job's log as it grows; undefined until the first answer. One request at a time reads on from the last. */
export function useJobLog({ id, source }: Pick<Job, "id" | "source">): Progress | undefined {
  const [progress, setProgress] = useState<Progress>();
  useEffect(() => {
    let [log, offset, isOver] = [EMPTY_LOG, 0, false];
    const readOn = coalesced(async () => {
      if (isOver) return;
      try {
        const chunk = await fetchLog(id, offset);
        if (isOver) return;
        [log, offset, isOver] = [appended(log, chunk.text), chunk.offset, chunk.complete];
        setProgress({ id, log, complete: chunk.complete });
      } catch (error) {
        if (isOver) return;
        setProgress({ id, log, complete: false, error });
        if (!(error instanceof ApiError) || error.status >= 500) setTimeout(readOn, RETRY_MS);
      }
    }, PAUSE_MS);
    const stop = listen(source, ({ kind, job }) => {
      if (kind === "log" ? job === id : ["jobs", "watching", "access"].includes(kind)) readOn();
    });
    readOn();
    return () => {
      isOver = true;
      stop();
    };
  }, [id, source]);
  return progress?.id === id ? progress : undefined;
}
