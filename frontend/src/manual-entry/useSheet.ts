import { useCallback, useEffectEvent, useLayoutEffect, useMemo, useRef } from "react";

import type { Column } from "../table/api";
import { showError } from "../ui/toast";
import { useWorkbook } from "../workbook-state/context";
import { type Sheet, toText } from "./sheet";

const UNDO_STEPS = 100;

export type SheetEditor = ReturnType<typeof useSheet>;

/** A sheet that stands for a real table has that table's types, as far as its columns are known, and none of its own. */
export interface Real {
  columns?: Column[];
}

/** Holds a table and its undo history. */
export function useSheet(
  text: string,
  onWrite: (text: string) => void,
  real: Real | undefined,
  onOthersChange: (before: Sheet, after: Sheet) => void,
) {
  const readOnly = useWorkbook((state) => Boolean(state.info?.cannot_edit));
  const sheet = useMemo(() => JSON.parse(text) as Sheet, [text]);
  const history = useRef({ latest: text, undo: [] as string[], redo: [] as string[], gesture: "" });

  const known = real?.columns;
  const typeAt = useCallback(
    (at: number): string => known?.find(({ name }) => name === sheet.columns[at].name)?.type ?? sheet.columns[at].type,
    [known, sheet],
  );

  const shown = useRef(sheet);
  const notice = useEffectEvent(() => {
    if (history.current.latest !== text) onOthersChange(shown.current, sheet);
    shown.current = sheet;
  });
  useLayoutEffect(() => notice(), [text]);

  /** Going back to a text from before someone else's edit would take that edit away. */
  function ownHistory() {
    if (history.current.latest !== text) history.current = { latest: text, undo: [], redo: [], gesture: "" };
    return history.current;
  }

  function write(next: string, gesture = "") {
    onWrite(next);
    Object.assign(history.current, { latest: next, gesture });
  }

  /** Makes a change, and says whether it could. Consecutive changes with one `gesture` are undone together. */
  function change(make: (sheet: Sheet) => Sheet, gesture = ""): boolean {
    if (readOnly) return false;
    try {
      const next = toText(make(sheet));
      const steps = ownHistory();
      if (!gesture || gesture !== steps.gesture) steps.undo = [...steps.undo.slice(-UNDO_STEPS), text];
      steps.redo = [];
      write(next, gesture);
      return true;
    } catch (error) {
      showError(error);
      return false;
    }
  }

  function travel(from: "undo" | "redo") {
    const steps = ownHistory();
    const next = steps[from].pop();
    if (next === undefined) return;
    steps[from === "undo" ? "redo" : "undo"].push(text);
    write(next);
  }

  return { sheet, real, typeAt, readOnly, change, travel };
}
