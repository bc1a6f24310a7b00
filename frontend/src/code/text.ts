import { diff } from "@codemirror/merge";
import type { ChangeSet, ChangeSpec, Text } from "@codemirror/state";

const LINE_ENDINGS = /\r\n?|\n/g;

/** Returns the few changes that turn a document into `text`, so that cursor and undo history keep their places. */
export function changesTo(doc: Text, text: string): ChangeSpec[] {
  const wanted = text.replace(LINE_ENDINGS, "\n");
  return diff(doc.toString(), wanted, { timeout: 100 }).map(({ fromA, toA, fromB, toB }) => ({
    from: fromA,
    to: toA,
    insert: wanted.slice(fromB, toB),
  }));
}

/** CodeMirror knows only "\n". This applies its changes to the text that `doc` came from, whose endings stay. */
export function applyKeepingEndings(text: string, doc: Text, changes: ChangeSet): string {
  const endings = [...text.matchAll(LINE_ENDINGS)];
  function offset(position: number) {
    const line = doc.lineAt(position);
    const before = endings[line.number - 2];
    return (before ? before.index + before[0].length : 0) + position - line.from;
  }
  let result = "";
  let copied = 0;
  changes.iterChanges((from, to, _from, _to, inserted) => {
    result += text.slice(copied, offset(from)) + inserted.sliceString(0, inserted.length, endings[0]?.[0]);
    copied = offset(to);
  });
  return result + text.slice(copied);
}
