import { useRef } from "react";

import { DraftFrame } from "../editor/DraftFrame";
import { useFocusRequest } from "../editor/requests";
import { useSession, useWorkbook } from "../workbook-state/context";
import { type Node, shownText } from "../workbook-state/types";
import { SheetForm } from "./SheetForm";

/** A manual entry's table is saved as a draft, like any code. */
export function ManualEntry({ node }: { node: Node }) {
  const session = useSession();
  const text = useWorkbook((state) => shownText(state, node.id, "code"));
  const input = useRef<HTMLTextAreaElement>(null);
  useFocusRequest(node.id, () => input.current!.focus({ preventScroll: true }));
  return (
    <DraftFrame id={node.id} field="code" language="text">
      <SheetForm
        text={text}
        onWrite={(typed) => session.drafts.type(node.id, "code", typed)}
        label={`Cells of ${node.name}`}
        hint="Type in a cell, or paste from a spreadsheet."
        inputRef={input}
      />
    </DraftFrame>
  );
}
