import { Button } from "@blueprintjs/core";
import { type ReactNode, type RefObject, useMemo, useRef, useState } from "react";

import { between, type Cell, within } from "../table/geometry";
import { countOf } from "../ui/time";
import { fits } from "./cellTypes";
import "./manual.css";
import { followed, grown, isUntouched, looksLikeHeader, pasted, type Rows, type Sheet, withRowAt } from "./sheet";
import { type Range, SheetGrid } from "./SheetGrid";
import { type Real, type SheetEditor, useSheet } from "./useSheet";

const CORNER = { row: 0, column: 0 };

const misfitsIn = ({ sheet, typeAt }: Pick<SheetEditor, "sheet" | "typeAt">) =>
  sheet.rows.flatMap((cells, row) =>
    cells.flatMap((cell, column) => (fits(cell, typeAt(column)) ? [] : { row, column })),
  );

interface Props {
  /** The text is the sheet's JSON. */
  text: string;
  onWrite: (text: string) => void;
  label: string;
  /** The hint shows while there are no rows. */
  hint: string;
  real?: Real;
  inputRef?: RefObject<HTMLTextAreaElement | null>;
  /** These are more tools. */
  children?: ReactNode;
}

/** Edits a table in a grid, with its tools. */
export function SheetForm({ text, onWrite, label, hint, real, inputRef, children }: Props) {
  const [wanted, setRange] = useState<Range>({ anchor: CORNER, cursor: CORNER });
  // Left where it is, the cursor could land on someone else's row in the middle of a word.
  const editor = useSheet(text, onWrite, real, (before, after) =>
    setRange({ anchor: followed(before, after, wanted.anchor), cursor: followed(before, after, wanted.cursor) }),
  );
  const { sheet, readOnly, change, typeAt } = editor;
  // This remembers a paste that made the table, so that its first row can still be taken the other way.
  const [guess, setGuess] = useState<{ onto: Sheet; cells: Rows; hasHeader: boolean }>();
  const ownInput = useRef<HTMLTextAreaElement>(null);
  const input = inputRef ?? ownInput;
  const misfits = useMemo(() => misfitsIn({ sheet, typeAt }), [sheet, typeAt]);
  const isGuessIntact = useMemo(
    () => guess && JSON.stringify(pasted(guess.onto, CORNER, guess.cells, guess.hasHeader)) === JSON.stringify(sheet),
    [guess, sheet],
  );

  // The row below the last is where a new one is typed.
  const inside = ({ row, column }: Cell) => ({
    row: Math.min(row, sheet.rows.length),
    column: Math.max(Math.min(column, sheet.columns.length - 1), 0),
  });
  const range = { anchor: inside(wanted.anchor), cursor: inside(wanted.cursor) };
  const rows = between(range.anchor.row, range.cursor.row);

  function fill(onto: Sheet, cells: Rows, hasHeader: boolean) {
    if (change(() => pasted(onto, CORNER, cells, hasHeader))) setGuess({ onto, cells, hasHeader });
  }

  function paste(cells: Rows) {
    if (isUntouched(sheet)) return fill(sheet, cells, looksLikeHeader(cells));
    const at = { row: rows.start, column: Math.min(range.anchor.column, range.cursor.column) };
    const repeatsNames =
      cells.length > 1 && cells[0].every((cell, index) => cell === sheet.columns[at.column + index]?.name);
    change(() => pasted(sheet, at, cells, repeatsNames));
  }

  function goToMisfit() {
    const { row, column } = range.cursor;
    const next = misfits.find((cell) => cell.row > row || (cell.row === row && cell.column > column)) ?? misfits[0];
    setRange({ anchor: next, cursor: next });
    input.current!.focus({ preventScroll: true });
  }

  const tool = { size: "small", variant: "minimal", disabled: readOnly } as const;
  return (
    <div className="sheet">
      <div className="sheet-tools row">
        <Button
          {...tool}
          icon="add-column-right"
          text="Add column"
          onClick={() => change(() => grown(sheet, 0, sheet.columns.length + 1))}
        />
        <Button
          {...tool}
          icon="add-row-top"
          text="Insert row"
          onClick={() => change(() => withRowAt(sheet, rows.start))}
        />
        <Button
          {...tool}
          icon="remove-row-bottom"
          text={rows.end - rows.start > 1 ? "Delete rows" : "Delete row"}
          disabled={readOnly || rows.start >= sheet.rows.length}
          onClick={() => {
            change(() => ({ ...sheet, rows: sheet.rows.filter((_, at) => !within(rows, at)) }));
            const cursor = { ...range.cursor, row: rows.start };
            setRange({ anchor: cursor, cursor });
          }}
        />
        {guess && isGuessIntact && (
          <Button
            {...tool}
            intent="primary"
            text={guess.hasHeader ? "First row is data" : "First row is a header"}
            onClick={() => fill(guess.onto, guess.cells, !guess.hasHeader)}
          />
        )}
        {children}
      </div>
      <SheetGrid input={input} editor={editor} range={range} label={label} onSelect={setRange} onPaste={paste} />
      <div className="sheet-status row">
        <span className="muted ellipsis">
          {sheet.rows.length
            ? `${countOf(sheet.rows.length, "row")} · ${countOf(sheet.columns.length, "column")}`
            : hint}
        </span>
        {misfits.length > 0 && (
          <Button
            size="small"
            variant="minimal"
            intent="danger"
            icon="error"
            text={`${countOf(misfits.length, "cell")} of the wrong type`}
            onClick={goToMisfit}
          />
        )}
      </div>
    </div>
  );
}
