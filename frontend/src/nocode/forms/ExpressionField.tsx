import { completeFromList } from "@codemirror/autocomplete";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, placeholder } from "@codemirror/view";
import { useEffect, useMemo, useRef } from "react";

import { CodeEditor } from "../../code/CodeEditor";
import { useSession } from "../../workbook-state/context";
import { type Props, useSurroundings } from "./fields";

const MAX_LENGTH = 10_000;

const quoted = (name: string) => (/^[A-Za-z_]\w*$/.test(name) ? name : `\`${name.replaceAll("`", "``")}\``);

/** Edits one Spark SQL expression, with the step's columns to complete. */
export function ExpressionField({ example, ...field }: Props<string> & { example: string }) {
  const session = useSession();
  const { node, incoming, readOnly } = useSurroundings();
  const view = useRef<EditorView>(null);
  // The editor is one field of a form, so Tab goes on to the next.
  useEffect(() => view.current!.setTabFocusMode(true), []);
  const extensions = useMemo(() => {
    const autocomplete = completeFromList(
      (incoming ?? []).map(({ name, type }) => ({
        label: name,
        apply: quoted(name),
        detail: type,
        type: "property",
        boost: 9,
      })),
    );
    const run = () => Boolean(session.run("nodes", [node.id]));
    return [
      placeholder(example),
      EditorView.lineWrapping,
      EditorState.languageData.of(() => [{ autocomplete }]),
      EditorState.changeFilter.of(({ newDoc }) => newDoc.length <= MAX_LENGTH),
      keymap.of([{ key: "Mod-Enter", run, stopPropagation: true }]),
    ];
  }, [incoming, example, session, node.id]);
  return (
    <div className="step-expression">
      <CodeEditor {...field} ref={view} language="sql" readOnly={readOnly} extensions={extensions} />
    </div>
  );
}
