import { Button } from "@blueprintjs/core";

import { Popover } from "../ui/Popover";
import { countOf } from "../ui/time";
import { ENGINE_NAMES, type Job, rowsAdded } from "./job";
import "./jobs.css";

const ON_DUCKDB = "DuckDB ran this query, with Spark's answers.";

/** Names the engine that ran a job's query. */
export function EngineTag({ job: { engine, kept_on_spark } }: { job: Job }) {
  if (!engine) return null;
  const why = engine === "duckdb" ? ON_DUCKDB : (kept_on_spark ?? "Spark ran this query.");
  return <Explained label={`Engine: ${ENGINE_NAMES[engine]}`} text={ENGINE_NAMES[engine]} why={why} />;
}

/** Says whether a job went on from its last result or computed all rows, where it could have done either. */
export function IncrementTag({ job, dataset }: { job: Job & { source_kind?: string }; dataset?: string | null }) {
  const { incremental, increment_note } = job;
  // Most syncs and all exports have no other way than all rows.
  if (!increment_note || (job.source_kind === "connection" && !incremental)) return null;
  const rows = rowsAdded(job, dataset);
  const added = rows === null ? "" : `, +${countOf(rows, "row")}`;
  return <Explained text={incremental ? `Incremental${added}` : "From all rows"} why={increment_note} />;
}

/** This tag says why at a hover or a click. */
function Explained({ label, text, why }: { label?: string; text: string; why: string }) {
  return (
    <Popover animation="minimal" arrow={false} placement="bottom-start" content={<p className="job-tag-why">{why}</p>}>
      <Button size="small" variant="minimal" className="job-tag" aria-label={label} title={why} text={text} />
    </Popover>
  );
}
