import { useEffect, useState } from "react";

import { formatDuration } from "../../ui/time";

export function useNow(everyMs: number) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

export function Elapsed({ since }: { since: string }) {
  return <span className="muted elapsed">{formatDuration(useNow(500) - Date.parse(since))}</span>;
}
