import { type ClipboardEvent, type CSSProperties, type KeyboardEvent, type Ref, useRef } from "react";

import { clipboardText } from "../table/copy";
import { between, type Cell, moved } from "../table/geometry";
import { cleared, parseClipboard, type Rows, withCells } from "./sheet";
import type { Range } from "./SheetGrid";
import type { SheetEditor } from "./useSheet";

// The plain text is made safe for spreadsheets. This format keeps the cells exact from one manual entry to another.
const CELLS_FORMAT = "application/x-flintbook-cells";

interface Props {
  ref: Ref<HTMLTextAreaElement>;
  editor: SheetEditor;
  range: Range;
  isEditing: boolean;
  setEditing: (isEditing: boolean) => void;
  onSelect: (range: Range) => void;
  onPaste: (cells: Rows) => void;
  style: CSSProperties;
  pageRows: number;
}

/** The input lies over the current cell and takes the grid's keys. It is empty until the cell is edited. */
export function CellInput({ ref, editor, range, isEditing, setEditing, onSelect, onPaste, style, pageRows }: Props) {
  const { sheet, readOnly, change, travel } = editor;
  const { anchor, cursor } = range;
  const text = sheet.rows[cursor.row]?.[cursor.column] ?? "";
  const last = { row: sheet.rows.length, column: sheet.columns.length - 1 };
  // An edit that began by typing over the cell ends with an arrow key, as in a spreadsheet.
  const edit = useRef({ number: 0, typedOver: false, hasChanged: false });
  const tabbedFrom = useRef<number>(undefined);

  function type(typed: string) {
    if (
      !change(() => withCells(sheet, cursor, [[typed]]), `cell ${edit.current.number} ${cursor.row} ${cursor.column}`)
    )
      return;
    edit.current = { ...edit.current, typedOver: edit.current.typedOver || !isEditing, hasChanged: true };
    setEditing(true);
  }

  function endEdit() {
    edit.current = { number: edit.current.number + 1, typedOver: false, hasChanged: false };
    setEditing(false);
  }

  function go(to: Cell, extend = false) {
    endEdit();
    onSelect({ anchor: extend ? anchor : to, cursor: to });
  }

  /** Handles a key, and says whether it was the grid's. */
  function handle({ key, shiftKey, altKey, ctrlKey, metaKey }: KeyboardEvent): boolean {
    const mod = ctrlKey || metaKey;
    const target = moved(cursor, key, mod, pageRows, last);
    if (key === "Tab") {
      const column = cursor.column + (shiftKey ? -1 : 1);
      if (column < 0 || column > last.column) return false;
      tabbedFrom.current ??= cursor.column;
      go({ ...cursor, column });
    } else if (key === "Enter" && !mod && !altKey) {
      const column = Math.min(tabbedFrom.current ?? cursor.column, last.column);
      go({ ...moved(cursor, shiftKey ? "ArrowUp" : "ArrowDown", false, 0, last)!, column });
      tabbedFrom.current = undefined;
    } else if (key === "Escape" && isEditing) {
      if (edit.current.hasChanged) travel("undo");
      endEdit();
    } else if (target && (!isEditing || edit.current.typedOver)) {
      go(target, shiftKey);
      tabbedFrom.current = undefined;
    } else if (mod && /^[zy]$/i.test(key)) {
      travel(shiftKey || key === "y" ? "redo" : "undo");
      endEdit();
    } else if (isEditing) return false;
    else if (key === "F2") setEditing(!readOnly);
    else if (key === "Delete" || key === "Backspace") change(() => cleared(sheet, anchor, cursor));
    else if (mod && key === "a") onSelect({ anchor: last, cursor: { row: 0, column: 0 } });
    else return false;
    return true;
  }

  function copy(event: ClipboardEvent) {
    if (isEditing) return;
    event.preventDefault();
    const [rows, columns] = [between(anchor.row, cursor.row), between(anchor.column, cursor.column)];
    const cells = sheet.rows.slice(rows.start, rows.end).map((row) => row.slice(columns.start, columns.end));
    event.clipboardData.setData("text/plain", clipboardText(cells, sheet.columns.slice(columns.start, columns.end)));
    event.clipboardData.setData(CELLS_FORMAT, JSON.stringify(cells));
    if (event.type === "cut") change(() => cleared(sheet, anchor, cursor));
  }

  function paste(event: ClipboardEvent) {
    if (isEditing) return;
    event.preventDefault();
    const [exact, plain] = [CELLS_FORMAT, "text/plain"].map((format) => event.clipboardData.getData(format));
    if (plain) onPaste(exact ? JSON.parse(exact) : parseClipboard(plain));
  }

  return (
    <textarea
      ref={ref}
      className={`sheet-input ${isEditing ? "editing" : ""}`}
      style={style}
      aria-label={`Row ${cursor.row + 1} of ${sheet.columns[cursor.column]?.name}: ${text || "empty"}`}
      spellCheck={false}
      wrap="off"
      readOnly={readOnly}
      value={isEditing ? text : ""}
      onChange={({ target }) => type(target.value)}
      onKeyDown={(event) => {
        if (event.nativeEvent.isComposing || !handle(event)) return;
        event.preventDefault();
        event.stopPropagation();
      }}
      onBlur={endEdit}
      onCopy={copy}
      onCut={copy}
      onPaste={paste}
    />
  );
}
