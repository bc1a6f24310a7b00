import { Button, Callout, NonIdealState, Spinner } from "@blueprintjs/core";
import type { UseQueryResult } from "@tanstack/react-query";
import { useState } from "react";

import { ApiError } from "../api/client";
import { Notice } from "../table/Notice";
import { countOf, formatCount, formatSize } from "../ui/time";
import { errorMessage } from "../ui/toast";
import { answering } from "../upload/answers";
import { Question } from "../upload/Question";
import { ReadingOptions } from "../upload/ReadingOptions";
import { SampleRows } from "../upload/SampleRows";
import { SampleTable } from "../upload/SampleTable";
import type { Preview, SyncDefinition } from "./api";
import "./connections.css";

interface Props {
  query: UseQueryResult<Preview>;
  definition: SyncDefinition;
  onChange: (change: SyncDefinition) => void;
  /** This stands in while there is nothing to read. */
  empty: string;
}

/** Shows the first rows that a sync would read, and takes the user's answers on how to read them. */
export function SourcePreview({ query, definition, onChange, empty }: Props) {
  const { error, isFetching } = query;
  // A refused type leaves the last table of these files on screen, where the choice can be taken back.
  const [last, setLast] = useState<{ files: string; preview: Preview }>();
  if (definition.files && query.data && query.data !== last?.preview)
    setLast({ files: definition.files, preview: query.data });
  const preview = !error ? query.data : last?.files === definition.files ? last?.preview : undefined;
  const answers = answering(definition.answers ?? {}, (answers) => onChange({ answers }));
  const column = error instanceof ApiError && error.body.column;
  const asText = definition.as_text ?? [];
  const isOneFile = preview?.file_count === 1 && preview.shown === definition.files;

  return (
    <section className="source-preview" aria-label="Preview">
      {definition.files && preview && !isOneFile && <Matches preview={preview} />}
      {definition.files && <ReadingOptions fileName={preview?.shown || definition.files} answers={answers} />}
      {error && !isFetching && (
        <Callout compact intent="danger" className="connection-offer">
          <span className="grow" role="alert">
            {errorMessage(error)}
          </span>
          {typeof column === "string" && !asText.includes(column) ? (
            <Button
              size="small"
              text={`Read ${column} as text`}
              onClick={() => onChange({ as_text: [...asText, column] })}
            />
          ) : (
            <Button size="small" text="Try again" onClick={() => query.refetch()} />
          )}
        </Callout>
      )}
      {!preview || (preview.question && isFetching) ? (
        isFetching ? (
          <NonIdealState icon={<Spinner size={24} />} description="Asking the source…" />
        ) : (
          !error && <Notice>{empty}</Notice>
        )
      ) : preview.question ? (
        <Question question={preview.question} answers={answers} />
      ) : !preview.columns.length ? (
        <Notice>{preview.notes.join(" ") || "There is nothing to preview."}</Notice>
      ) : (
        <>
          {definition.files ? (
            <SampleTable table={preview} answers={answers} isReading={isFetching} />
          ) : (
            <SampleRows columns={preview.columns} rows={preview.rows} isReading={isFetching}>
              {({ name, type, source_type }) => (
                <div className="source-types muted" title={`${source_type} in the source, and ${type} in Flintbook`}>
                  <div className="ellipsis">
                    {source_type || "no declared type"} {preview.primary_key.includes(name) && <b>key</b>}
                  </div>
                  <div className="ellipsis">→ {type}</div>
                </div>
              )}
            </SampleRows>
          )}
          <span className="muted" role="status">
            {extentOf(preview)} · {countOf(preview.columns.length, "column")}
          </span>
        </>
      )}
    </section>
  );
}

function extentOf({ rows, estimated_rows: total, shown, file_count: files }: Preview) {
  if (!rows.length) return "No rows";
  const whole = files > 1 ? `all ${countOf(files, "file")}` : "all";
  const all = total && total > rows.length ? ` · ${shown ? "" : "about "}${formatCount(total)} in ${whole}` : "";
  return `Showing ${countOf(rows.length, "row")}${shown && ` of ${shown}`}${all}`;
}

function Matches({ preview: { files, file_count: count } }: { preview: Preview }) {
  if (!count) return <b role="status">No file matches yet.</b>;
  return (
    <details className="source-matches">
      <summary>
        {countOf(count, "file")} {count === 1 ? "matches" : "match"}
      </summary>
      <ul aria-label="Matching files">
        {files.map(({ name, size }) => (
          <li key={name}>
            {name} <span className="muted">{typeof size === "number" && formatSize(size)}</span>
          </li>
        ))}
        {count > files.length && <li className="muted">and {formatCount(count - files.length)} more</li>}
      </ul>
    </details>
  );
}
