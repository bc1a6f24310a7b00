import { Button, SegmentedControl } from "@blueprintjs/core";
import { useState } from "react";

import { JobPlots } from "../jobs/JobPlots";
import type { Result, Table } from "../nodes/result";
import { ChartBuilder, type ChartSpec } from "../table/ChartBuilder";
import { Notice } from "../table/Notice";
import { useSession, useWorkbook } from "../workbook-state/context";
import type { Job, Node } from "../workbook-state/types";
import { NoResult } from "./Preview";

const VIEWS = [
  { value: "plots", label: "Plots from code" },
  { value: "chart", label: "Chart" },
];

export function Visualizations({ node, result, job }: { node: Node; result: Result; job: Job | null }) {
  const [view, setView] = useState("plots");
  const plots = job?.plots.length ? <JobPlots job={job} /> : null;
  const chart = result.kind === "table" ? <NodeChart node={node} table={result} /> : null;
  if (result.kind === "none" || result.kind === "hidden") return plots ?? <NoResult node={node} result={result} />;
  if (!plots && !chart) return <Notice>Return a table to chart it, or call plt.show() or fig.show().</Notice>;
  return (
    <>
      <div className="node-fill">{view === "plots" ? (plots ?? chart) : (chart ?? plots)}</div>
      {plots && chart && (
        <div className="node-note row">
          <SegmentedControl
            size="small"
            aria-label="Visualization"
            options={VIEWS}
            value={view}
            onValueChange={setView}
          />
        </div>
      )}
    </>
  );
}

function NodeChart({ node, table }: { node: Node; table: Table }) {
  const session = useSession();
  const canEdit = useWorkbook((state) => !state.info?.cannot_edit);
  // The chart is shown at once, while it is being saved. A viewer's chart is kept only here.
  const [unsaved, setUnsaved] = useState<{ chart: ChartSpec | null }>();

  async function change(chart: ChartSpec | null) {
    const mine = { chart };
    setUnsaved(mine);
    if (!canEdit) return;
    await session.edit({ op: "update", ids: [node.id], chart });
    setUnsaved((latest) => (latest === mine ? undefined : latest));
  }
  return (
    <div className="node-chart">
      <ChartBuilder
        url={table.url}
        spec={(unsaved ?? node).chart}
        sampleOf={table.isSample && node.name}
        onChange={change}
      />
      {canEdit && node.chart && (
        <Button size="small" variant="minimal" icon="trash" title="Remove the chart" onClick={() => change(null)} />
      )}
    </div>
  );
}
