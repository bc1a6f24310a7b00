import { useEffectEvent, useLayoutEffect, useMemo, useRef } from "react";

import { showError } from "../ui/toast";
import { useSession, useWorkbook } from "../workbook-state/context";
import { shownText } from "../workbook-state/types";
import { type Sheet, toText } from "./sheet";

const UNDO_STEPS = 100;

export type SheetEditor = ReturnType<typeof useSheet>;

/** Holds a node's table, which is saved as a draft like any code, and its undo history. */
export function useSheet(id: string, onOthersChange: (before: Sheet, after: Sheet) => void) {
  const session = useSession();
  const text = useWorkbook((state) => shownText(state, id, "code"));
  const readOnly = useWorkbook((state) => Boolean(state.info?.cannot_edit));
  const sheet = useMemo(() => JSON.parse(text) as Sheet, [text]);
  const history = useRef({ latest: text, undo: [] as string[], redo: [] as string[], gesture: "" });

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
    Object.assign(history.current, { latest: next, gesture });
    session.drafts.type(id, "code", next);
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

  return { sheet, readOnly, change, travel };
}
