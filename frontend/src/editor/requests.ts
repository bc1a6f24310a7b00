import { useEffect, useEffectEvent } from "react";
import { create } from "zustand";

import type { Place } from "../jobs/JobError";
import { useWorkbook } from "../workbook-state/context";
import { useUi } from "../workbook-state/ui";

interface Editors {
  /** This line's editor should show it, now or when it opens. */
  wanted: Place | null;
  /** This lists the draft key of each editor on the screen. */
  open: string[];
}

export const useEditors = create<Editors>(() => ({ wanted: null, open: [] }));

export function goToLine(place: Place) {
  useEditors.setState({ wanted: place });
  if (place.id.startsWith("global:")) return useUi.setState({ side: "global" });
  useUi.setState({ logicTab: "logic" });
  useUi.getState().reveal(place.id);
}

// A request for the focus may come before the editor that it is meant for opens.
let lastFocusRequest = 0;

/** Answers `focusEditor` while the node is selected, unless a component inside this one has. */
export function useFocusRequest(id: string, focus: () => void) {
  const request = useUi((ui) => ui.focusEditor);
  const isSelected = useWorkbook((state) => state.selection[0] === id);
  const answer = useEffectEvent(focus);
  useEffect(() => {
    if (!isSelected || request === lastFocusRequest) return;
    lastFocusRequest = request;
    answer();
  }, [request, isSelected]);
}

/** Notes that an editor is on the screen, until the returned function is called. */
export function noteOpen(key: string) {
  useEditors.setState(({ open }) => ({ open: [...open, key] }));
  return () => useEditors.setState(({ open }) => ({ open: open.toSpliced(open.indexOf(key), 1) }));
}
