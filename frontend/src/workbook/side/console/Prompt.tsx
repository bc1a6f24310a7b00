import { closeCompletion, completionStatus, selectedCompletionIndex } from "@codemirror/autocomplete";
import { insertNewlineAndIndent } from "@codemirror/commands";
import { Prec } from "@codemirror/state";
import { EditorView, keymap, placeholder } from "@codemirror/view";
import { type RefObject, useEffect, useMemo, useState } from "react";

import { CodeEditor } from "../../../code/CodeEditor";
import { assistance } from "../../../editor/assistance";
import { useSession } from "../../../workbook-state/context";
import { type ConsoleLanguage, CONSOLES } from "./commands";
import { Recall } from "./recall";

interface Props {
  language: ConsoleLanguage;
  text: string;
  onChange: (text: string) => void;
  history: string[];
  onRun: (text: string) => void;
  editor: RefObject<EditorView | null>;
}

export function replaceText(view: EditorView, text: string) {
  const insert = view.state.toText(text);
  const changes = { from: 0, to: view.state.doc.length, insert };
  view.dispatch({ changes, selection: { anchor: insert.length }, scrollIntoView: true });
  view.focus();
}

export function Prompt({ language, text, onChange, history, onRun, editor }: Props) {
  const session = useSession();
  // The keys outlive a render, since configuring the editor anew would close its suggestions.
  const [keys] = useState(() => new PromptKeys());
  useEffect(() => keys.serve(history, onRun), [keys, history, onRun]);
  useEffect(() => editor.current?.focus(), [editor]);
  const { label } = CONSOLES[language];
  const extensions = useMemo(
    () => [
      keys.extension,
      EditorView.lineWrapping,
      placeholder(`${label}, with your nodes by name`),
      assistance(session, `console:${language}`, language),
    ],
    [keys, session, language, label],
  );
  return (
    <CodeEditor
      ref={editor}
      value={text}
      onChange={onChange}
      language={language}
      label={`${label} console`}
      extensions={extensions}
    />
  );
}

class PromptKeys {
  private history: string[] = [];
  private onRun?: (text: string) => void;
  private readonly recall = new Recall();

  readonly extension = Prec.highest(
    keymap.of([
      // Suggestions open by themselves, so Enter takes one only after the user has moved to it.
      {
        key: "Enter",
        run: (view) => !selectedCompletionIndex(view.state) && this.run(view),
        shift: insertNewlineAndIndent,
      },
      { key: "Mod-Enter", run: (view) => this.run(view), stopPropagation: true },
      { key: "ArrowUp", run: (view) => this.step(view, 1) },
      { key: "ArrowDown", run: (view) => this.step(view, -1) },
    ]),
  );

  serve(history: string[], onRun: (text: string) => void) {
    this.history = history;
    this.onRun = onRun;
  }

  private run(view: EditorView) {
    const text = view.state.doc.toString();
    if (!text.trim()) return true;
    closeCompletion(view);
    this.recall.reset();
    replaceText(view, "");
    this.onRun?.(text);
    return true;
  }

  private step(view: EditorView, direction: 1 | -1) {
    const { doc, selection } = view.state;
    const isAtEdge = doc.lineAt(selection.main.head).number === (direction > 0 ? 1 : doc.lines);
    if (!isAtEdge || completionStatus(view.state) === "active") return false;
    const text = this.recall.step(this.history, doc.toString(), direction);
    if (text !== undefined) replaceText(view, text);
    return text !== undefined;
  }
}
