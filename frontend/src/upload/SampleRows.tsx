import { Button } from "@blueprintjs/core";
import { type ReactNode, useState } from "react";
import type { Schemas } from "../api/client";
import "./upload.css";

const PAGE = 50;

const isNumber = (type: string) => /^(\w*int|double|float|decimal.*)$/.test(type);

interface Props<Column> {
  columns: Column[];
  /** A row may end before the last columns, which then show no values. */
  rows: (string | null)[][];
  isReading: boolean;
  /** This gives what stands under a column's name. */
  children: (column: Column) => ReactNode;
}

/** Shows the first rows of a table that is not stored yet. */
export function SampleRows<Column extends Schemas["UploadColumn"]>(props: Props<Column>) {
  const { columns, rows, isReading, children: underName } = props;
  const [wanted, setStart] = useState(0);
  const start = wanted < columns.length ? wanted : 0;
  const shown = columns.slice(start, start + PAGE);
  const hasCells = !rows.length || start < rows[0].length;
  return (
    <>
      <div className="upload-sample" aria-busy={isReading}>
        <table>
          <thead>
            <tr>
              {shown.map((column) => (
                <th key={column.name}>
                  <div className="ellipsis" title={column.name}>
                    {column.name}
                  </div>
                  {underName(column)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {(hasCells ? rows : []).map((row, number) => (
              <tr key={number}>
                {shown.map(({ name, type }, at) => (
                  <td key={name} className={isNumber(type) ? "ellipsis is-number" : "ellipsis"}>
                    {row[start + at] === null ? <i className="muted">null</i> : row[start + at]}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {columns.length > PAGE && (
        <div className="row muted">
          <Button
            size="small"
            icon="chevron-left"
            aria-label="Earlier columns"
            disabled={!start}
            onClick={() => setStart(start - PAGE)}
          />
          <Button
            size="small"
            icon="chevron-right"
            aria-label="Later columns"
            disabled={start + PAGE >= columns.length}
            onClick={() => setStart(start + PAGE)}
          />
          Columns {start + 1} to {start + shown.length}
          {!hasCells && `. Values are previewed for the first ${rows[0].length} columns only.`}
        </div>
      )}
    </>
  );
}
