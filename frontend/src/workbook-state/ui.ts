import { create } from "zustand";

/** This is what the screen shows, as opposed to what the workbook holds. Change it with `useUi.setState`. */
export interface Ui {
  side: "console" | "global" | "queue" | "history" | null;
  logicTab: "logic" | "inputs" | "outputs" | "tests" | "description";
  fullScreen: boolean;
  /** This text is on its way from an editor to the console, which takes it and sets null. */
  consoleInput: { language: string; text: string } | null;
  /** This count goes up whenever the selected node's editor should take the focus. */
  focusEditor: number;
  /** This is the last request to select nodes and bring them into view. */
  revealed: { ids: string[] } | null;
  reveal(...ids: string[]): void;
  view: "graph" | "paths";
  /** This node's name is being edited on the canvas. */
  renaming: string | null;
  /** A new node is on its way. What is typed meanwhile is meant for it, and must not act on the old selection. */
  addingNode: boolean;
  showsDescriptions: boolean;
  edge: { source: string; target: string } | null;
  /** This is true while a selection box is being drawn. */
  boxing: boolean;
  /** This is the last request to fit nodes into the canvas, or to zoom by a factor. */
  camera: { fit: string[] } | { zoom: number } | null;
  /** This count goes up whenever Contents should open and take a search. */
  searches: number;
}

export const reveal = (...ids: string[]) => useUi.setState({ revealed: { ids } });

export const useUi = create<Ui>(() => ({
  side: null,
  logicTab: "logic",
  fullScreen: false,
  consoleInput: null,
  focusEditor: 0,
  revealed: null,
  reveal: (...ids): void => reveal(...ids),
  view: "graph",
  renaming: null,
  addingNode: false,
  showsDescriptions: false,
  edge: null,
  boxing: false,
  camera: null,
  searches: 0,
}));

export async function whileAdding<T>(edit: Promise<T>): Promise<T> {
  useUi.setState({ addingNode: true });
  return edit.finally(() => useUi.setState({ addingNode: false }));
}

export const focusEditor = () => useUi.setState((ui) => ({ logicTab: "logic", focusEditor: ui.focusEditor + 1 }));
