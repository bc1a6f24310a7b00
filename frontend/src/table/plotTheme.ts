type Json = Record<string, unknown>;

const COLORS = "#3f83e0 #e08a2c #2fa36b #d9535a #9b6fd6 #21a5b5 #d467ad #8f9a2b #a67452 #7f8b9c".split(" ");

/** Gives the layout the page's colours. They go into its template, so what the figure sets itself still wins. */
export function themed(layout: Json = {}): Json {
  const style = getComputedStyle(document.body);
  const color = (name: string) => style.getPropertyValue(name).trim();
  const template = layout.template as { layout?: Record<string, Json> } | undefined;
  const base = template?.layout ?? {};
  const line = color("--border");
  const axis = { gridcolor: line, linecolor: line, zerolinecolor: line, automargin: true };
  const look = {
    colorway: COLORS,
    margin: { t: layout.title ? 48 : 24, r: 24, b: 48, l: 56 },
    ...base,
    paper_bgcolor: color("--surface"),
    plot_bgcolor: color("--surface"),
    font: { family: style.fontFamily, ...base.font, color: color("--text") },
    xaxis: { ...base.xaxis, ...axis },
    yaxis: { ...base.yaxis, ...axis },
  };
  return { ...layout, template: { ...template, layout: look } };
}
