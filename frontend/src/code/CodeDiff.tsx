import { MergeView, unifiedMergeView } from "@codemirror/merge";
import { EditorView } from "@codemirror/view";
import { useLayoutEffect, useRef } from "react";

import { useDark } from "../ui/theme";
import { type Language, viewing } from "./setup";

interface Props {
  before: string;
  after: string;
  language: Language;
  sideBySide?: boolean;
}

const OPTIONS = { collapseUnchanged: { margin: 3, minSize: 6 }, diffConfig: { scanLimit: 5000, timeout: 500 } };

/** The diff fills a parent that has a height, and otherwise grows with its text. */
export function CodeDiff({ before, after, language, sideBySide = false }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const dark = useDark();
  useLayoutEffect(() => {
    const parent = frame.current!;
    const side = (doc: string, label: string) => ({
      doc,
      extensions: [viewing(language, label, dark, true), EditorView.lineWrapping],
    });
    const view = sideBySide
      ? new MergeView({ parent, a: side(before, "Before"), b: side(after, "After"), ...OPTIONS })
      : new EditorView({
          parent,
          doc: after || before,
          extensions: [
            side(after, "Changes").extensions,
            // An empty side would show as one blank line that was replaced.
            before && after ? unifiedMergeView({ original: before, mergeControls: false, ...OPTIONS }) : [],
          ],
        });
    return () => view.destroy();
  }, [before, after, language, sideBySide, dark]);
  const whole = sideBySide || !before === !after ? undefined : after ? "added" : "removed";
  return <div className="code-diff" data-whole={whole} ref={frame} />;
}
