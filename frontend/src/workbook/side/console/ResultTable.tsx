import { Button, Dialog } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { pageQuery, shapeQuery } from "../../../table/api";
import { Grid } from "../../../table/Grid";
import { countOf } from "../../../ui/time";
import { errorMessage } from "../../../ui/toast";
import type { Job } from "../../../workbook-state/types";

const GLANCE = { limit: 8, column_limit: 20 };
const NUMERIC = /^(tinyint|smallint|int|bigint|float|double|decimal\(.*)$/;

/** Shows the first rows of a command's table, with the whole preview one click away. */
export function ResultTable({ job }: { job: Job }) {
  const url = `/api/jobs/${job.id}/table`;
  const shape = useQuery(shapeQuery(url));
  const page = useQuery(pageQuery({ url, sort: [], filters: [] }, GLANCE));
  const [isOpen, setOpen] = useState(false);
  const error = shape.error ?? page.error;
  if (error) return <p className="muted">{errorMessage(error)}</p>;
  if (!shape.data || !page.data) return null;
  const { columns, row_count } = shape.data;
  const rows = job.truncated ? `More than ${countOf(row_count, "row")}` : countOf(row_count, "row");
  const align = (at: number) => (NUMERIC.test(columns[at].type) ? "number" : undefined);
  return (
    <div>
      <div className="console-table" tabIndex={0}>
        <table>
          <thead>
            <tr>
              {columns.slice(0, GLANCE.column_limit).map(({ name, type }, at) => (
                <th key={at} className={align(at)} title={`${name}: ${type}`}>
                  {name}
                  <small className="muted">{type}</small>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {page.data.rows.map((row, index) => (
              <tr key={index}>
                {row.map((cell, at) => (
                  <td key={at} className={align(at)}>
                    {cell ?? <i className="muted">null</i>}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <div className="row console-table-foot">
        <span className="muted grow">
          {rows} · {countOf(columns.length, "column")}
        </span>
        <Button variant="minimal" size="small" icon="maximize" text="Open in grid" onClick={() => setOpen(true)} />
      </div>
      <Dialog
        isOpen={isOpen}
        title={job.truncated ? `The first ${countOf(row_count, "row")} of the result` : "Result"}
        className="console-grid"
        onClose={() => setOpen(false)}
      >
        <Grid url={url} />
      </Dialog>
    </div>
  );
}
