import { queryClient } from "../../api/client";
import { figureQuery, plotUrl } from "../../jobs/job";
import { resultOf, type Table } from "../../nodes/result";
import { chartQuery, type ChartSpec } from "../../table/api";
import { chartFigure, isComplete } from "../../table/chartFigure";
import type { Node, NodeState } from "../../workbook-state/types";

export type Picture =
  | { format: "png" | "svg"; url: string }
  | { format: "plotly"; job: string }
  | { format: "chart"; spec: ChartSpec; table: Table };

export function tableOf(node: Node, state: NodeState | undefined): Table | undefined {
  const result = state && resultOf(node, state);
  return result?.kind === "table" ? result : undefined;
}

/** Returns the node's first plot, or else its chart. */
export function pictureOf(node: Node, state: NodeState | undefined): Picture | undefined {
  const job = state?.job;
  const format = job?.plots.at(0);
  if (job && format) return format === "plotly" ? { format, job: job.id } : { format, url: plotUrl(job, 0) };
  const table = tableOf(node, state);
  return table && node.chart && isComplete(node.chart) ? { format: "chart", spec: node.chart, table } : undefined;
}

export async function downloadPicture(picture: Picture, filename: string) {
  if ("url" in picture)
    return Object.assign(document.createElement("a"), {
      href: picture.url,
      download: `${filename}.${picture.format}`,
    }).click();
  const figure =
    picture.format === "plotly"
      ? await queryClient.fetchQuery(figureQuery(picture.job, 0))
      : chartFigure(picture.spec, await queryClient.fetchQuery(chartQuery(picture.table.url, picture.spec)), false);
  const plotly = (await import("plotly.js-dist-min")).default;
  const copy = structuredClone(figure) as Parameters<typeof plotly.downloadImage>[0];
  await plotly.downloadImage(copy, { format: "png", width: 1200, height: 720, filename });
}
