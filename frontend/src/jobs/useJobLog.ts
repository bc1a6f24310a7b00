import { useEffect, useState } from "react";

import type { Schemas } from "../api/client";
import { LiveView } from "../api/live";
import { getLog, type Job } from "./job";
import { appended, EMPTY_LOG, type Log } from "./logLines";

// The server sends all the text since the offset at each change, so the offset moves on past this length.
const MAX_WATCHED_LENGTH = 8192;

interface Progress {
  id: string;
  log: Log;
  complete: boolean;
  error?: unknown;
}

/** Returns a job's log as it grows, or undefined until the first answer. */
export function useJobLog({ id }: Pick<Job, "id">): Progress | undefined {
  const [progress, setProgress] = useState<Progress>();
  useEffect(() => {
    let [log, isOver] = [EMPTY_LOG, false];
    let beforeOffset = log;
    const onRefusal = (error: unknown) => void (isOver || setProgress({ id, log, complete: false, error }));
    const view = new LiveView({ isWanted: () => !isOver, onAnswer, onRefusal });

    function readFrom(offset: number) {
      beforeOffset = log;
      view.fetch(getLog(id, offset)).then(onAnswer, onRefusal);
    }

    function onAnswer({ text, offset, complete }: Schemas["LogOut"]) {
      if (isOver) return;
      [log, isOver] = [appended(beforeOffset, text), complete];
      setProgress({ id, log, complete });
      if (complete) view.stop();
      else if (text.length > MAX_WATCHED_LENGTH) readFrom(offset);
    }

    readFrom(0);
    return () => {
      isOver = true;
      view.stop();
    };
  }, [id]);
  return progress?.id === id ? progress : undefined;
}
