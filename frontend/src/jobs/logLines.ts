export interface Log {
  /** The lines are as they would look in a terminal. */
  lines: string[];
  /** This is the line that has not ended yet, as it was written. It is the last of `lines`. */
  open: string;
}

export const EMPTY_LOG: Log = { lines: [], open: "" };

// eslint-disable-next-line no-control-regex
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*(?:[@-~]|$)|\][^\x07\x1b]*(?:\x07|\x1b\\)?|$)/g;

/** Returns the line without colours, and with only the last state of a progress bar. */
const visible = (line: string) => line.replace(ESCAPES, "").split("\r").findLast(Boolean) ?? "";

export function appended(log: Log, text: string): Log {
  if (!text) return log;
  const written = (log.open + text).split("\n");
  const open = written.at(-1)!;
  if (!open) written.pop();
  return { lines: (log.open ? log.lines.slice(0, -1) : log.lines).concat(written.map(visible)), open };
}
