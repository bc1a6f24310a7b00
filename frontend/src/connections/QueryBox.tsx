import { keymap } from "@codemirror/view";
import { useEffect, useMemo, useRef } from "react";

import { CodeEditor } from "../code/CodeEditor";
import "./connections.css";

interface Props {
  value: string;
  onChange: (query: string) => void;
  /** Ctrl+Enter calls this with the text. */
  onPreview: (query: string) => void;
}

export function QueryBox({ value, onChange, onPreview }: Props) {
  const latest = useRef(onPreview);
  useEffect(() => void (latest.current = onPreview));
  const keys = useMemo(
    () => keymap.of([{ key: "Mod-Enter", run: ({ state }) => (latest.current(state.doc.toString()), true) }]),
    [],
  );
  return (
    <div className="source-query">
      <CodeEditor value={value} onChange={onChange} language="sql" label="Query" extensions={keys} />
    </div>
  );
}
