import { Button, HTMLSelect } from "@blueprintjs/core";
import type { Schemas } from "../api/client";
import type { Answers } from "./answers";
import { SampleRows } from "./SampleRows";

const TYPES = ["string", "bigint", "int", "double", "decimal", "boolean", "date", "timestamp"];

const isFixed = (type: string) => /^(array|struct|map|binary)/.test(type);

interface Props {
  table: Omit<Schemas["UploadSample"], "row_count">;
  answers: Answers;
  isReading: boolean;
  /** An append takes the dataset's types. */
  isAppend?: boolean;
}

/** Shows the first rows as they will be stored, under a selector for each column's type. */
export function SampleTable({ table, answers, isReading, isAppend }: Props) {
  const chosen = new Map(isAppend ? [] : Object.entries(answers.options.types ?? {}));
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
                    disabled={isReading}
                    onClick={() => answers.accept(options)}
                  />
                ))}
            </li>
          ))}
        </ul>
      )}
      <SampleRows columns={table.columns} rows={table.rows} isReading={isReading}>
        {({ name, type }) => (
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
            onChange={(event) => answers.setType(name, event.target.value)}
          />
        )}
      </SampleRows>
    </>
  );
}
