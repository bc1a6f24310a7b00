import { Button } from "@blueprintjs/core";
import { type MouseEvent, type RefObject, useLayoutEffect, useRef, useState } from "react";

import {
  between,
  type Cell,
  each,
  edgesOf,
  reveal,
  ROW_HEIGHT,
  visibleColumns,
  visibleRows,
  within,
} from "../table/geometry";
import { useViewport } from "../table/useViewport";
import { CellInput } from "./CellInput";
import { type ColumnType, fits, TYPE_NAMES } from "./cellTypes";
import { type Rows, type Sheet, withoutColumn } from "./sheet";
import type { SheetEditor } from "./useSheet";

const WIDTH = 136;
const GUTTER = 44;
const HEADER = 48;

export interface Range {
  anchor: Cell;
  cursor: Cell;
}

interface Props {
  /** This element has the focus while the grid does. */
  input: RefObject<HTMLTextAreaElement | null>;
  editor: SheetEditor;
  range: Range;
  label: string;
  onSelect: (range: Range) => void;
  onPaste: (cells: Rows) => void;
}

const boxOf = ({ row, column }: Cell) => ({
  top: HEADER + row * ROW_HEIGHT,
  left: GUTTER + column * WIDTH,
  width: WIDTH,
  height: ROW_HEIGHT,
});

/** The grid draws only the cells in view. */
export function SheetGrid({ input, editor, range, label, onSelect, onPaste }: Props) {
  const { columns, rows } = editor.sheet;
  const { anchor, cursor } = range;
  const scroller = useRef<HTMLDivElement>(null);
  const [isEditing, setEditing] = useState(false);
  const height = HEADER + (rows.length + 1) * ROW_HEIGHT;
  const view = useViewport(scroller, height);
  const shownColumns = each(visibleColumns(edgesOf(columns.map(() => WIDTH)), view.left, view.width));
  const isSelected = ({ row, column }: Cell) =>
    within(between(anchor.row, cursor.row), row) && within(between(anchor.column, cursor.column), column);

  useLayoutEffect(() => {
    const box = scroller.current!;
    const [top, left] = [cursor.row * ROW_HEIGHT, cursor.column * WIDTH];
    box.scrollTop = reveal(box.scrollTop, box.clientHeight - HEADER, { start: top, end: top + ROW_HEIGHT });
    box.scrollLeft = reveal(box.scrollLeft, box.clientWidth - GUTTER, { start: left, end: left + WIDTH });
  }, [cursor.row, cursor.column]);

  function press(event: MouseEvent, cell: Cell) {
    event.preventDefault();
    // Taking the focus away ends the edit of another cell.
    input.current!.blur();
    setEditing(event.detail === 2 && !editor.readOnly);
    onSelect({ anchor: event.shiftKey ? anchor : cell, cursor: cell });
    input.current!.focus({ preventScroll: true });
  }

  return (
    <div ref={scroller} className="sheet-scroller" onScroll={view.onScroll}>
      <div
        role="grid"
        aria-label={label}
        aria-rowcount={rows.length}
        style={{ height, width: GUTTER + columns.length * WIDTH }}
      >
        <div className="sheet-header" role="row" style={{ height: HEADER, paddingLeft: GUTTER }}>
          {columns.map((_, at) => (
            <Header key={at} editor={editor} at={at} />
          ))}
        </div>
        {each(visibleRows(view.top, view.height, rows.length + 1)).map((row) => (
          <div
            key={row}
            role="row"
            aria-rowindex={row + 1}
            className="sheet-row"
            style={{ top: boxOf({ row, column: 0 }).top, lineHeight: `${ROW_HEIGHT - 1}px` }}
          >
            <div className="sheet-number muted" style={{ width: GUTTER }}>
              {row < rows.length ? row + 1 : "+"}
            </div>
            {shownColumns.map((column) => {
              const [text, type, cell] = [rows[row]?.[column] ?? null, editor.typeAt(column), { row, column }];
              return (
                <div
                  key={column}
                  role="gridcell"
                  className="sheet-cell ellipsis"
                  data-type={type}
                  style={{ ...boxOf(cell), top: 0 }}
                  aria-selected={isSelected(cell)}
                  aria-invalid={!fits(text, type)}
                  title={
                    fits(text, type)
                      ? undefined
                      : `Not a valid ${TYPE_NAMES[type as ColumnType]}${type === "date" ? ", such as 2024-12-31" : ""}`
                  }
                  onMouseDown={(event) => press(event, cell)}
                  onMouseEnter={(event) =>
                    event.buttons === 1 &&
                    !isEditing &&
                    document.activeElement === input.current &&
                    onSelect({ anchor, cursor: cell })
                  }
                >
                  {text}
                </div>
              );
            })}
          </div>
        ))}
        <CellInput
          ref={input}
          {...{ editor, range, isEditing, setEditing, onSelect, onPaste }}
          style={boxOf(cursor)}
          pageRows={Math.floor((view.height - HEADER) / ROW_HEIGHT)}
        />
      </div>
    </div>
  );
}

function Header({ editor: { sheet, real, readOnly, change }, at }: { editor: SheetEditor; at: number }) {
  const column = sheet.columns[at];
  const set = (fields: Partial<Sheet["columns"][number]>, gesture?: string) =>
    change(() => ({ ...sheet, columns: sheet.columns.with(at, { ...column, ...fields }) }), gesture);
  const isUsable = column.name.trim() && sheet.columns.findIndex(({ name }) => name === column.name) === at;
  const known = real?.columns?.find(({ name }) => name === column.name);
  return (
    <fieldset role="columnheader" disabled={readOnly} style={{ width: WIDTH }}>
      <input
        aria-label={`Name of column ${at + 1}`}
        aria-invalid={!isUsable}
        title={isUsable ? column.name : "Each column needs a name of its own"}
        spellCheck={false}
        value={column.name}
        onChange={({ target }) => set({ name: target.value }, `name ${at}`)}
      />
      <div className="row">
        {real ? (
          <span
            className="sheet-type muted ellipsis"
            title={known?.type}
            aria-invalid={Boolean(real.columns) && !known}
          >
            {known?.type ?? (real.columns && "no such column")}
          </span>
        ) : (
          <select
            aria-label={`Type of column ${at + 1}`}
            value={column.type}
            onChange={({ target }) => set({ type: target.value as ColumnType })}
          >
            {Object.entries(TYPE_NAMES).map(([type, name]) => (
              <option key={type} value={type} label={name} />
            ))}
          </select>
        )}
        {sheet.columns.length > 1 && !readOnly && (
          <Button
            size="small"
            variant="minimal"
            icon="small-cross"
            title={`Delete column ${at + 1}`}
            onClick={() => change(() => withoutColumn(sheet, at))}
          />
        )}
      </div>
    </fieldset>
  );
}
