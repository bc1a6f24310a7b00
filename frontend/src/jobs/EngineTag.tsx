import { Button } from "@blueprintjs/core";

import { Popover } from "../ui/Popover";
import { ENGINE_NAMES, type Job } from "./job";
import "./jobs.css";

const ON_DUCKDB = "DuckDB ran this query, with Spark's answers.";

/** Names the engine that ran a job's query, and says why at a hover or a click. */
export function EngineTag({ job: { engine, kept_on_spark } }: { job: Job }) {
  if (!engine) return null;
  const why = engine === "duckdb" ? ON_DUCKDB : (kept_on_spark ?? "Spark ran this query.");
  return (
    <Popover
      animation="minimal"
      arrow={false}
      placement="bottom-start"
      content={<p className="job-engine-why">{why}</p>}
    >
      <Button
        size="small"
        variant="minimal"
        className="job-engine"
        aria-label={`Engine: ${ENGINE_NAMES[engine]}`}
        title={why}
        text={ENGINE_NAMES[engine]}
      />
    </Popover>
  );
}
