import { Annotation, EditorState, type Extension, StateEffect, Transaction } from "@codemirror/state";
import { EditorView, type ViewUpdate } from "@codemirror/view";
import { type Ref, useEffectEvent, useImperativeHandle, useLayoutEffect, useRef } from "react";

import { useDark } from "../ui/theme";
import { editing, type Language, viewing } from "./setup";
import { applyKeepingEndings, changesTo } from "./text";

export type { Language };

interface Props {
  value: string;
  onChange?: (value: string) => void;
  language: Language;
  label: string;
  readOnly?: boolean;
  /** Pass the same extensions on every render. Their keys come before the editor's own. */
  extensions?: Extension;
  /** An editor that opens under the same key gets back its undo history, cursor and scroll position. */
  memoryKey?: string;
  ref?: Ref<EditorView>;
}

const fromOutside = Annotation.define<boolean>();
const memory = new Map<string, { state: EditorState; scrollTo: StateEffect<unknown> }>();

/** The editor fills a parent that has a height, and otherwise grows with its text. */
export const CodeEditor = (props: Props) => <Editor key={props.memoryKey} {...props} />;

function Editor({ value, onChange, language, label, readOnly = false, extensions, memoryKey, ref }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const text = useRef(value);
  const dark = useDark();

  const report = useEffectEvent((update: ViewUpdate) => {
    if (!update.docChanged || update.transactions.some((each) => each.annotation(fromOutside))) return;
    text.current = applyKeepingEndings(text.current, update.startState.doc, update.changes);
    onChange?.(text.current);
  });

  useLayoutEffect(() => {
    const start = memory.get(memoryKey ?? "") ?? { state: EditorState.create({ doc: text.current }) };
    const created = (view.current = new EditorView({ ...start, parent: parent.current! }));
    return () => {
      if (memoryKey) memory.set(memoryKey, { state: created.state, scrollTo: created.scrollSnapshot() });
      created.destroy();
    };
  }, [memoryKey]);

  useLayoutEffect(() => {
    const listener = EditorView.updateListener.of((update) => report(update));
    const all = [editing(extensions ?? []), viewing(language, label, dark, readOnly), listener];
    view.current!.dispatch({ effects: StateEffect.reconfigure.of(all) });
  }, [extensions, language, label, dark, readOnly]);

  useLayoutEffect(() => {
    text.current = value;
    const changes = changesTo(view.current!.state.doc, value);
    const annotations = [fromOutside.of(true), Transaction.addToHistory.of(false)];
    if (changes.length) view.current!.dispatch({ changes, annotations });
  }, [value]);

  useImperativeHandle(ref, () => view.current!, []);
  return <div className="code-editor" ref={parent} />;
}
