import { EditorView, keymap, placeholder } from "@codemirror/view";
import { useEffect, useMemo, useRef } from "react";

import { CodeEditor, type Language } from "../code/CodeEditor";
import { useSession, useWorkbook } from "../workbook-state/context";
import type { WorkbookSession } from "../workbook-state/session";
import { draftKey, mayTryEdit, shownText, type TextField, type WorkbookState } from "../workbook-state/types";
import { useUi } from "../workbook-state/ui";
import { assistance, problems } from "./assistance";
import { DraftFrame } from "./DraftFrame";
import { failingLine, failureIn } from "./failingLine";
import { useEditors, useFocusRequest } from "./requests";
import { resultVersion } from "./tables";

interface Props {
  /** The id is a node's, or "global:python". */
  id: string;
  field: TextField;
  language: Language;
}

/** Edits a text of the workbook, which is saved as it is typed. The editor fills its parent. */
export function TextEditor({ id, field, language }: Props) {
  const session = useSession();
  const view = useRef<EditorView>(null);
  const text = useWorkbook((state) => shownText(state, id, field));
  const readOnly = useWorkbook((state) => !mayTryEdit(state));
  const name = useWorkbook((state) => state.nodes[id]?.name);
  const isCode = field === "code";
  const extensions = useCodeExtensions(session, id, language);

  const wanted = useEditors((editors) => (isCode && editors.wanted?.id === id ? editors.wanted : null));
  useEffect(() => {
    if (!wanted) return;
    const { doc } = view.current!.state;
    const line = doc.line(Math.min(wanted.line, doc.lines));
    const anchor = line.to - line.text.trimStart().length;
    view.current!.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    view.current!.focus();
    useEditors.setState({ wanted: null });
  }, [wanted]);

  useFocusRequest(id, () => view.current!.focus());

  return (
    <DraftFrame id={id} field={field} language={language}>
      <CodeEditor
        ref={view}
        memoryKey={`${session.id} ${session.branch} ${draftKey(id, field)}`}
        value={text}
        onChange={(typed) => session.drafts.type(id, field, typed)}
        language={language}
        label={name ? `${isCode ? "Code" : "Description"} of ${name}` : "Global code"}
        readOnly={readOnly}
        extensions={isCode ? extensions : PROMPT}
      />
    </DraftFrame>
  );
}

const PROMPT = placeholder("Say what this node is for, in Markdown.");

/** Returns all that the problems in a node's code depend on, besides that code. */
function surroundings(state: WorkbookState, id: string) {
  const node = state.nodes[id];
  return (
    node &&
    [
      node.name,
      node.saved,
      node.write.mode,
      state.globalCode[node.kind],
      ...node.inputs.flatMap((edge) => [edge.rows, resultVersion(state, edge.source)]),
    ].join()
  );
}

function useCodeExtensions(session: WorkbookSession, id: string, language: Language) {
  const failure = useWorkbook((state) => failureIn(state, id));
  const context = useWorkbook((state) => surroundings(state, id));
  const help = useMemo(
    () => [shortcuts(session, id, language), assistance(session, id, language)],
    [session, id, language],
  );
  // eslint-disable-next-line react-hooks/exhaustive-deps -- a new linter checks again
  const marks = useMemo(() => problems(session, id), [session, id, context]);
  return useMemo(() => [help, marks, failure ? failingLine(failure) : []], [help, marks, failure]);
}

function shortcuts(session: WorkbookSession, id: string, language: Language) {
  function run() {
    const ids = id.startsWith("global:") ? session.state.selection : [id];
    if (ids.length) void session.run("nodes", ids);
    return true;
  }
  function sendToConsole({ state }: EditorView) {
    const { from, to, empty } = state.selection.main;
    const first = state.doc.lineAt(from);
    const indent = /^[ \t]*/.exec(first.text)![0];
    const text = (empty ? first.text : state.sliceDoc(from, to)).trim().replaceAll(`\n${indent}`, "\n");
    useUi.setState({ side: "console", consoleInput: { language, text } });
    return true;
  }
  return keymap.of([
    { key: "Mod-Enter", run, stopPropagation: true },
    { key: "Mod-Shift-Enter", run: sendToConsole, stopPropagation: true },
  ]);
}
