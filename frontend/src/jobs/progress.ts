import { formatCount } from "../ui/time";
import type { Job } from "./job";

/** Spark counts tasks, while DuckDB and connectors count to 100. A percentage is also true of a hundred tasks. */
export function describeProgress({ tasks_done: done, tasks_total: total }: Job, inFull = false) {
  if (total === 100) return `${done}%`;
  return inFull ? `${formatCount(done)} of ${formatCount(total)} Spark tasks` : `${done}/${total} tasks`;
}
