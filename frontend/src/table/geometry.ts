export const ROW_HEIGHT = 24;
export const HEADER_HEIGHT = 40;
// Browsers cap an element's height, so beyond this one pixel of the scrollbar stands for several of the table.
export const MAX_SCROLL_HEIGHT = 8_000_000;

export interface Cell {
  row: number;
  column: number;
}

/** A span runs from `start` up to, but without, `end`. */
export interface Span {
  start: number;
  end: number;
}

export const clamp = (value: number, low: number, high: number) => Math.max(low, Math.min(value, high));
export const within = ({ start, end }: Span, at: number) => start <= at && at < end;
export const each = ({ start, end }: Span) => Array.from({ length: Math.max(end - start, 0) }, (_, at) => start + at);
export const between = (a: number, b: number): Span => ({ start: Math.min(a, b), end: Math.max(a, b) + 1 });

/** Returns each column's left edge, and then the last one's right. */
export function edgesOf(widths: number[]): number[] {
  let edge = 0;
  return [0, ...widths.map((width) => (edge += width))];
}

export function visibleRows(top: number, height: number, total: number): Span {
  return { start: Math.floor(top / ROW_HEIGHT), end: Math.min(Math.ceil((top + height) / ROW_HEIGHT), total) };
}

export function visibleColumns(edges: number[], left: number, width: number): Span {
  const start = edges.findLastIndex((edge) => edge <= left);
  const end = edges.findLastIndex((edge) => edge < left + width) + 1;
  return { start: Math.max(start, 0), end: Math.min(end, edges.length - 1) };
}

/** Returns the nearest scroll position that shows the span, or at least its start. */
export const reveal = (position: number, size: number, { start, end }: Span) =>
  Math.min(Math.max(position, end - size), start);

/** Returns where a key takes the cursor, or undefined if it is no movement key. */
export function moved(from: Cell, key: string, far: boolean, pageRows: number, last: Cell): Cell | undefined {
  const step = far ? Infinity : 1;
  const moves: Record<string, [number, number]> = {
    ArrowUp: [-step, 0],
    ArrowDown: [step, 0],
    ArrowLeft: [0, -step],
    ArrowRight: [0, step],
    PageUp: [-pageRows, 0],
    PageDown: [pageRows, 0],
    Home: [far ? -Infinity : 0, -Infinity],
    End: [far ? Infinity : 0, Infinity],
  };
  const move = moves[key];
  return move && { row: clamp(from.row + move[0], 0, last.row), column: clamp(from.column + move[1], 0, last.column) };
}
