import {
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useId,
  useMemo,
  useRef,
  useState,
} from "react";

import { formatCount } from "../ui/time";
import type { Column, View } from "./api";
import { isNumber } from "./columns";
import { copyCells } from "./copy";
import {
  between,
  type Cell,
  each,
  edgesOf,
  HEADER_HEIGHT,
  moved,
  reveal,
  ROW_HEIGHT,
  visibleColumns,
  visibleRows,
  within,
} from "./geometry";
import { HeaderCell } from "./HeaderCell";
import { Waiting } from "./Notice";
import { useCells } from "./useCells";
import { useViewport } from "./useViewport";

interface Props {
  view: View;
  columns: Column[];
  widths: number[];
  total: number;
  inspected?: number;
  onSort: (column: number, add: boolean) => void;
  onResize: (column: number, width: number) => void;
  onInspect: (column: number) => void;
  onOpen: (cell: Cell) => void;
  children: ReactNode;
}

const FIRST = { row: 0, column: 0 };

/** This is the scrolling part of the grid. Only the cells in view exist. */
export function Cells({ view, columns, widths, total, inspected, children, ...on }: Props) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const viewport = useViewport(scroller, HEADER_HEIGHT + total * ROW_HEIGHT);
  const edges = useMemo(() => edgesOf(widths), [widths]);
  const gutter = 18 + 7 * Math.max(formatCount(total).length, 2);
  const body = { width: viewport.width - gutter, height: viewport.height - HEADER_HEIGHT };
  const rows = visibleRows(viewport.top, body.height, total);
  const shown = visibleColumns(edges, viewport.left, body.width);
  const cells = useCells(view, rows, shown, total);

  const [{ anchor, cursor }, select] = useState({ anchor: FIRST, cursor: FIRST });
  const range = { rows: between(anchor.row, cursor.row), columns: between(anchor.column, cursor.column) };
  const last = { row: Math.max(total - 1, 0), column: columns.length - 1 };

  const startOver = useEffectEvent(() => {
    const top = { row: 0, column: cursor.column };
    select({ anchor: top, cursor: top });
    viewport.scrollTo(0, viewport.left);
  });
  useEffect(() => startOver(), [view.url, view.sort, view.filters]);

  // A copy with no selected text goes to the document, not to the focused element.
  const onCopy = useEffectEvent((event: ClipboardEvent) => {
    if (total && document.activeElement === scroller.current) copyCells(event, view, columns, range, cells.cellAt);
  });
  useEffect(() => {
    const listener = (event: ClipboardEvent) => onCopy(event);
    document.addEventListener("copy", listener);
    return () => document.removeEventListener("copy", listener);
  }, []);

  function goTo(cell: Cell, extend: boolean) {
    select({ anchor: extend ? anchor : cell, cursor: cell });
    viewport.scrollTo(
      reveal(viewport.top, body.height, { start: cell.row * ROW_HEIGHT, end: (cell.row + 1) * ROW_HEIGHT }),
      reveal(viewport.left, body.width, { start: edges[cell.column]!, end: edges[cell.column + 1]! }),
    );
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.target !== scroller.current || event.altKey) return;
    const command = event.ctrlKey || event.metaKey;
    const key = `${command ? "mod+" : ""}${event.key.toLowerCase()}`;
    const target = moved(cursor, event.key, command, Math.max(rows.end - rows.start - 2, 1), last);
    if (target) goTo(target, event.shiftKey);
    else if (key === "mod+a") select({ anchor: last, cursor: FIRST });
    else if (key === "enter" && total && !event.shiftKey) on.onOpen(cursor);
    else if (key === "s") on.onSort(cursor.column, event.shiftKey);
    else if (key === "f") on.onInspect(cursor.column);
    else if (key !== "mod+c") return;
    event.stopPropagation();
    if (key !== "mod+c") event.preventDefault();
  }

  function onMouseDown(event: MouseEvent, cell: Cell) {
    if (event.button !== 0) return;
    getSelection()?.removeAllRanges();
    select({ anchor: event.shiftKey ? anchor : cell, cursor: cell });
  }

  const place = (column: number) => ({ left: gutter + edges[column]! - viewport.left, width: widths[column]! });

  function renderCell(row: number, column: number) {
    const text = cells.cellAt(row, column)?.text;
    const isCursor = row === cursor.row && column === cursor.column;
    const state = text === undefined ? "pending" : text === null ? "null" : "";
    return (
      <div
        key={column}
        id={isCursor ? id : undefined}
        role="gridcell"
        aria-colindex={column + 2}
        aria-selected={within(range.rows, row) && within(range.columns, column)}
        className={`table-cell ${state} ${isNumber(columns[column]!) ? "number" : ""} ${isCursor ? "cursor" : ""}`}
        style={place(column)}
        onMouseDown={(event) => onMouseDown(event, { row, column })}
        onMouseEnter={(event) => {
          const dragging = event.buttons === 1 && scroller.current?.querySelector(".table-cell:active");
          if (dragging) select({ anchor, cursor: { row, column } });
        }}
        onDoubleClick={() => on.onOpen({ row, column })}
      >
        {text === null ? "null" : text?.replace(/\r\n?|\n/g, "↵")}
      </div>
    );
  }

  return (
    <div className="table-cells">
      <div
        ref={scroller}
        className="table-scroller"
        role="grid"
        tabIndex={0}
        aria-label="Table"
        aria-readonly
        aria-multiselectable
        aria-busy={cells.loading}
        aria-rowcount={total + 1}
        aria-colcount={columns.length + 1}
        aria-activedescendant={within(rows, cursor.row) && within(shown, cursor.column) ? id : undefined}
        onScroll={viewport.onScroll}
        onKeyDown={onKeyDown}
      >
        <div className="table-extent" style={{ width: gutter + edges.at(-1)!, height: viewport.scrollHeight }}>
          <div className="table-window" style={{ width: viewport.width }}>
            <div role="row" aria-rowindex={1} className="table-header" style={{ height: HEADER_HEIGHT }}>
              <div className="table-gutter" style={{ width: gutter }} />
              {each(shown).map((at) => (
                <HeaderCell
                  key={at}
                  index={at}
                  column={columns[at]!}
                  place={place(at)}
                  sort={view.sort.find((key) => key.column === at)}
                  marked={at === inspected || view.filters.some((filter) => filter.column === at)}
                  onSort={(add) => on.onSort(at, add)}
                  onResize={(width) => on.onResize(at, width)}
                  onInspect={() => on.onInspect(at)}
                />
              ))}
            </div>
            <div
              role="rowgroup"
              className="table-body"
              style={{ top: HEADER_HEIGHT, height: Math.max(body.height, 0) }}
            >
              {each(rows).map((row) => (
                <div
                  key={row}
                  role="row"
                  aria-rowindex={row + 2}
                  className="table-row"
                  style={{ top: row * ROW_HEIGHT - viewport.top, height: ROW_HEIGHT }}
                >
                  <div role="rowheader" aria-colindex={1} className="table-gutter" style={{ width: gutter }}>
                    {formatCount(row + 1)}
                  </div>
                  {each(shown).map((column) => renderCell(row, column))}
                </div>
              ))}
            </div>
          </div>
        </div>
      </div>
      {cells.error ? <Waiting error={cells.error} retry={cells.retry} /> : children}
    </div>
  );
}
