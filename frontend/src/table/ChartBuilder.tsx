import { HTMLSelect, Icon, SegmentedControl } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";

import { countOf } from "../ui/time";
import { chartQuery, type ChartSpec, type Column, shapeQuery } from "./api";
import { changed, chartFigure, choicesForX, isComplete, usesY } from "./chartFigure";
import { isNumber } from "./columns";
import { Notice, Waiting } from "./Notice";
import { PlotlyFigure } from "./Plotly";

export type { ChartSpec };

const KINDS = ["Bar", "Line", "Scatter", "Histogram"].map((label) => ({ label, value: label.toLowerCase() }));
const AGGREGATES = ["count", "sum", "mean", "min", "max"];

interface ChartProps {
  url: string;
  spec: ChartSpec;
  /** `sampleOf` is set when the table is only the first rows of a larger result. It is true, or that result's name. */
  sampleOf?: string | boolean | null;
  compact?: boolean;
}

/** Draws the chart alone, filling its parent, with a line for whatever it leaves out. */
export function Chart({ url, spec, sampleOf, compact = false }: ChartProps) {
  const chart = useQuery({ ...chartQuery(url, spec), enabled: isComplete(spec) });
  const shape = useQuery({ ...shapeQuery(url), enabled: Boolean(sampleOf) });
  // Callers may make an equal spec on every render, and redrawing would lose the user's zoom.
  const { kind, x, series } = spec;
  const figure = useMemo(
    () => chart.data && chartFigure({ kind, x, series }, chart.data, compact),
    [kind, x, series, chart.data, compact],
  );
  if (!isComplete(spec)) return <Notice>Choose a column for {spec.x == null ? "X" : "Y"} to draw a chart.</Notice>;
  if (!chart.data || !figure) return <Waiting error={chart.error} retry={chart.refetch} />;

  const rows = shape.data ? countOf(shape.data.row_count, "row") : "rows";
  const sample = `Only a sample: the first ${rows} of ${typeof sampleOf === "string" ? sampleOf : "the result"}.`;
  const notes = [...(sampleOf ? [sample] : []), ...chart.data.notes].join(" ");
  return (
    <div className={`chart ${compact ? "compact" : ""}`}>
      {chart.data.series.length ? (
        <PlotlyFigure figure={figure} compact={compact} />
      ) : (
        <Notice>No rows to draw.</Notice>
      )}
      {notes && (
        <div className="chart-notes row" role="note" title={notes}>
          <Icon icon="info-sign" size={compact ? 10 : 12} />
          <span className={compact ? "ellipsis" : ""}>{notes}</span>
        </div>
      )}
    </div>
  );
}

interface BuilderProps extends Pick<ChartProps, "url" | "sampleOf"> {
  spec: ChartSpec | null | undefined;
  onChange: (spec: ChartSpec) => void;
  readOnly?: boolean;
}

export function ChartBuilder({ url, spec: given, onChange, sampleOf, readOnly = false }: BuilderProps) {
  const shape = useQuery(shapeQuery(url));
  if (!shape.data) return <Waiting error={shape.error} retry={shape.refetch} />;
  const { columns } = shape.data;
  const spec: ChartSpec = { kind: "bar", aggregate: "count", ...given };
  const change = (fields: ChartSpec) => onChange(changed(spec, fields, columns));

  return (
    <div className="chart">
      <fieldset className="chart-controls" disabled={readOnly}>
        <SegmentedControl
          size="small"
          aria-label="Kind of chart"
          options={KINDS}
          value={spec.kind}
          disabled={readOnly}
          onValueChange={(kind) => change({ kind: kind as ChartSpec["kind"] })}
        />
        <ColumnSelect label="X" columns={choicesForX(spec, columns)} value={spec.x} onChange={(x) => change({ x })} />
        {spec.kind !== "histogram" && (
          <ColumnSelect
            label="Y"
            none={spec.kind === "scatter" ? undefined : "Rows"}
            columns={columns.filter(isNumber)}
            value={usesY(spec) ? spec.y : null}
            onChange={(y) => change(y === null ? { y, aggregate: "count" } : { y })}
          />
        )}
        {(spec.kind === "bar" || spec.kind === "line") && (
          <div className="row">
            <span className="muted">Aggregate</span>
            <HTMLSelect
              aria-label="Aggregate"
              options={AGGREGATES}
              value={spec.aggregate}
              onChange={(event) => change({ aggregate: event.target.value as ChartSpec["aggregate"] })}
            />
          </div>
        )}
        <ColumnSelect
          label="Series"
          none="None"
          columns={columns}
          value={spec.series}
          onChange={(series) => change({ series })}
        />
      </fieldset>
      <Chart url={url} spec={spec} sampleOf={sampleOf} />
    </div>
  );
}

interface SelectProps {
  label: string;
  none?: string;
  columns: Column[];
  value: string | null | undefined;
  onChange: (name: string | null) => void;
}

function ColumnSelect({ label, none = "Choose…", columns, value, onChange }: SelectProps) {
  // Options go by position, since any text, even the empty one, can be a column's name.
  const names = [null, ...new Set([...columns.map(({ name }) => name), ...(value == null ? [] : [value])])];
  return (
    <div className="row">
      <span className="muted">{label}</span>
      <HTMLSelect
        aria-label={label}
        options={names.map((name, at) => ({ value: at, label: name ?? none }))}
        value={names.indexOf(value ?? null)}
        onChange={(event) => onChange(names[Number(event.target.value)] ?? null)}
      />
    </div>
  );
}
