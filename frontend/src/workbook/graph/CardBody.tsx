import { useQuery } from "@tanstack/react-query";
import { useViewportStore } from "@xyflow/react";

import { DETAIL_ZOOM } from "../../canvas/framing";
import { HEIGHT, WIDTH } from "../../canvas/layout";
import { figureQuery } from "../../jobs/job";
import { logicOf } from "../../nodes/kinds";
import { resultOf, type Table } from "../../nodes/result";
import type { Status } from "../../nodes/status";
import { shapeQuery } from "../../table/api";
import { Chart } from "../../table/ChartBuilder";
import { PlotlyFigure } from "../../table/Plotly";
import { Markdown } from "../../ui/Markdown";
import { countOf, formatCount } from "../../ui/time";
import { useWorkbook } from "../../workbook-state/context";
import type { Node } from "../../workbook-state/types";
import { useUi } from "../../workbook-state/ui";
import { type Picture, pictureOf, tableOf } from "./picture";

const GLIMPSE_LINES = 4;
const GLIMPSE_LENGTH = 600;
const NAMED_COLUMNS = 16;

export function CardBody({ node, status }: { node: Node; status: Status }) {
  const state = useWorkbook((workbook) => workbook.states[node.id]);
  const described = useUi((ui) => ui.showsDescriptions && node.description !== "");
  const picture = node.shows_plot ? pictureOf(node, state) : undefined;
  const table = tableOf(node, state);
  const inSight = useViewportStore(({ transform: [dx, dy, zoom], width, height }) => {
    if (!(picture || table) || zoom < DETAIL_ZOOM) return false;
    const [x, y] = [node.x * zoom + dx, node.y * zoom + dy];
    return x < width && y < height && x + WIDTH * zoom > 0 && y + HEIGHT * zoom > 0;
  });

  if (described)
    return (
      <div className="card-body card-description nowheel">
        <Markdown>{node.description}</Markdown>
      </div>
    );
  if (status.detail && ["failed", "stopped", "unbound", "hidden"].includes(status.name))
    return <div className="card-body card-problem">{headline(status.detail)}</div>;
  if (picture || table)
    return (
      <div
        className={`card-body ${picture ? "card-picture" : ""} ${["current", "outside"].includes(status.name) ? "" : "old"}`}
      >
        {inSight && (picture ? <PictureView picture={picture} name={node.name} /> : <Shape table={table!} />)}
      </div>
    );
  if (state && resultOf(node, state).kind === "files")
    return <div className="card-body card-shape">Files, with no table</div>;
  return <pre className="card-body card-code">{glimpse(logicOf(node))}</pre>;
}

/** Spark's error class would fill half the card. */
const headline = (error: string) => error.split("\n", 1)[0].replace(/^\[[A-Z_.]+\] /, "");

const glimpse = (code: string) =>
  code
    .slice(0, GLIMPSE_LENGTH)
    .split("\n")
    .filter((line) => line.trim())
    .slice(0, GLIMPSE_LINES)
    .join("\n");

function Shape({ table }: { table: Table }) {
  const shape = useQuery(shapeQuery(table.url)).data;
  if (!shape) return null;
  const rows = table.isSample ? `${formatCount(shape.row_count)}+ rows` : countOf(shape.row_count, "row");
  return (
    <>
      <div className="card-shape">
        {rows} × {countOf(shape.columns.length, "column")}
      </div>
      <div className="card-columns">
        {shape.columns.slice(0, NAMED_COLUMNS).map((column, index) => (
          <span key={index} className="ellipsis">
            {column.name}
          </span>
        ))}
      </div>
    </>
  );
}

function PictureView({ picture, name }: { picture: Picture; name: string }) {
  if (picture.format === "plotly") return <PlotlyPicture job={picture.job} />;
  if (picture.format === "chart")
    return <Chart compact url={picture.table.url} spec={picture.spec} sampleOf={picture.table.isSample} />;
  return <img src={picture.url} alt={`Plot of ${name}`} draggable={false} />;
}

function PlotlyPicture({ job }: { job: string }) {
  const figure = useQuery(figureQuery(job, 0)).data;
  return <div className="card-miniature">{figure && <PlotlyFigure compact figure={figure} />}</div>;
}
