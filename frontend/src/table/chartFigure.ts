import type { ChartData, ChartSpec, Column } from "./api";
import { isMoment, isNumber } from "./columns";
import type { Figure } from "./Plotly";

/** Plotly reads tags and links in labels, and users' values must stay text. */
const plain = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const label = (text: string | null) => (text === null ? "<i>null</i>" : plain(text) || "<i>empty</i>");
const shorten = (text: string | null) => (text && text.length > 20 ? `${text.slice(0, 19)}…` : text);

export const usesY = ({ kind, aggregate = "count" }: ChartSpec) =>
  kind === "scatter" || (kind !== "histogram" && aggregate !== "count");

export const isComplete = (spec: ChartSpec) => spec.x != null && (!usesY(spec) || spec.y != null);

export const choicesForX = ({ kind }: ChartSpec, columns: Column[]) =>
  kind === "histogram" ? columns.filter((column) => isNumber(column) || isMoment(column)) : columns;

/** Returns the spec after a change, with the gaps that the change opened filled by a likely choice. */
export function changed(spec: ChartSpec, change: ChartSpec, columns: Column[]): ChartSpec {
  const next = { ...spec, ...change };
  const allowed = choicesForX(next, columns);
  if (change.kind && !allowed.some(({ name }) => name === next.x)) next.x = allowed[0]?.name ?? null;
  if (change.y != null && next.kind !== "scatter" && !usesY(next)) next.aggregate = "mean";
  if (usesY(next)) next.y ??= columns.find((column) => isNumber(column) && column.name !== next.x)?.name ?? null;
  return next;
}

export function chartFigure(spec: ChartSpec, chart: ChartData, compact: boolean): Figure {
  const isCategory = chart.x_axis === "category";
  const split = spec.series != null;
  const data = chart.series.map((series) => ({
    name: split ? label(series.name) : "",
    x: isCategory ? series.x.map(label) : series.x,
    y: series.y,
    ...marks(spec, chart, series.x),
  }));
  const categories = chart.x_values.map(label);
  const fewCategories = isCategory && categories.length > 0 && categories.length <= 50 && !compact;
  const title = (text: string) => (compact ? undefined : { text: plain(text), standoff: 10 });
  const layout = {
    barmode: spec.kind === "histogram" ? "stack" : "group",
    showlegend: split && !compact,
    legend: { title: { text: plain(spec.series ?? "") } },
    xaxis: {
      title: title(spec.x ?? ""),
      type: chart.x_axis === "number" ? "linear" : chart.x_axis,
      ...(isCategory && { categoryorder: "array", categoryarray: categories, showticklabels: !compact }),
      ...(fewCategories && { tickvals: categories, ticktext: chart.x_values.map(shorten).map(label) }),
    },
    yaxis: { title: title(chart.y_title) },
    ...(compact && { margin: { t: 4, r: 4, b: 4, l: 4 }, font: { size: 9 } }),
  };
  return { data, layout };
}

function marks({ kind }: ChartSpec, chart: ChartData, x: (string | null)[]) {
  if (kind === "line") return { type: "scatter", mode: x.length < 60 ? "lines+markers" : "lines" };
  if (kind === "scatter") return { type: "scatter", mode: "markers", marker: { size: 5, opacity: 0.6 } };
  if (kind !== "histogram") return { type: "bar" };
  const edges = chart.x_values as string[];
  const place = (edge: string) =>
    chart.x_axis === "date" ? Date.parse(edge.length > 10 ? `${edge.replace(" ", "T")}Z` : edge) : Number(edge);
  return {
    type: "bar",
    offset: 0,
    width: 0.96 * (place(edges[1]!) - place(edges[0]!)),
    customdata: x.map((start) => `${start} to under ${edges[edges.indexOf(start!) + 1]}`),
    hovertemplate: "%{customdata}: %{y:,}",
  };
}
