import { Button, HTMLSelect } from "@blueprintjs/core";
import { useState } from "react";
import type { Schemas } from "../api/client";
import type { Upload } from "./useUpload";

const TYPES = ["string", "bigint", "int", "double", "decimal", "boolean", "date", "timestamp"];
const PAGE = 50;

const isNumber = (type: string) => /^(\w*int|double|float|decimal.*)$/.test(type);
const isFixed = (type: string) => /^(array|struct|map|binary)/.test(type);

/** Shows the first rows as they will be stored, under a selector for each column's type. */
export function SampleTable({ table, upload }: { table: Schemas["UploadSample"]; upload: Upload }) {
  const [start, setStart] = useState(0);
  const columns = table.columns.slice(start, start + PAGE);
  const isAppend = upload.mode === "append";
  const chosen = new Map(isAppend ? [] : Object.entries(upload.options.types ?? {}));
  return (
    <>
      {table.notes.length > 0 && (
        <ul className="upload-notes" aria-label="Notes on the file">
          {table.notes.map((note) => (
            <li key={note}>
              {note}
              {table.offers
                .filter((offer) => offer.note === note)
                .map(({ label, options }) => (
                  <Button
                    key={label}
                    size="small"
                    variant="minimal"
                    intent="primary"
                    text={label}
                    disabled={upload.isReading}
                    onClick={() => upload.accept(options)}
                  />
                ))}
            </li>
          ))}
        </ul>
      )}
      <div className="upload-sample" aria-busy={upload.isReading}>
        <table>
          <thead>
            <tr>
              {columns.map(({ name, type }) => (
                <th key={name}>
                  <div className="ellipsis" title={name}>
                    {name}
                  </div>
                  <HTMLSelect
                    minimal
                    aria-label={`Type of ${name}`}
                    title={type}
                    className={chosen.has(name) ? "is-chosen" : undefined}
                    disabled={isAppend || isFixed(type)}
                    value={chosen.get(name) ?? ""}
                    options={
                      chosen.has(name)
                        ? [{ value: "", label: "auto" }, ...new Set([...TYPES, chosen.get(name)!])]
                        : [{ value: "", label: type }, ...TYPES.filter((other) => other !== type)]
                    }
                    onChange={(event) => upload.setType(name, event.target.value)}
                  />
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {table.rows.map((row, number) => (
              <tr key={number}>
                {columns.map(({ name, type }, at) => (
                  <td key={name} className={isNumber(type) ? "ellipsis is-number" : "ellipsis"}>
                    {row[start + at] ?? <i className="muted">null</i>}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {table.columns.length > PAGE && (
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
            disabled={start + PAGE >= table.columns.length}
            onClick={() => setStart(start + PAGE)}
          />
          Columns {start + 1} to {start + columns.length}
        </div>
      )}
    </>
  );
}
