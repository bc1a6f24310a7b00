import { Button, Icon } from "@blueprintjs/core";
import { useShallow } from "zustand/shallow";

import { discardUndoably } from "../editor/discard";
import { Refusal } from "../editor/DraftFrame";
import { useEditors } from "../editor/requests";
import { traitsOf } from "../nodes/kinds";
import { copyText } from "../ui/copyAndDownload";
import { useSession, useWorkbook } from "../workbook-state/context";
import { type Draft, draftKey, isJson, storedText } from "../workbook-state/types";
import { reveal } from "../workbook-state/ui";

const kindOf = ({ id, node }: Draft) => node?.kind ?? (id === "global:r" ? "r" : "python");

export const languageOf = (draft: Draft) =>
  draft.field === "description" ? "markdown" : (traitsOf({ kind: kindOf(draft) }).language ?? "text");

/** Shows text that the server refused, and that no open editor shows. */
export function UnsavedText() {
  const refused = useWorkbook(useShallow((state) => Object.values(state.drafts).filter((draft) => draft.refused)));
  const open = useEditors((editors) => editors.open);
  const unseen = refused.filter((draft) => !open.includes(draftKey(draft.id, draft.field)));
  if (!unseen.length) return null;
  return (
    <section className="unsaved-text" aria-label="Unsaved text">
      {unseen.map((draft) => (
        <Unsaved key={draftKey(draft.id, draft.field)} draft={draft} />
      ))}
    </section>
  );
}

function Unsaved({ draft }: { draft: Draft }) {
  const session = useSession();
  const { id, field, text, node } = draft;
  const exists = useWorkbook((state) => storedText(state, id, field) !== undefined);
  if (exists) return <Refusal draft={draft} language={languageOf(draft)} subject={node?.name ?? "the global code"} />;

  async function restore() {
    const typed = { ...node!, id, [field]: isJson(field) ? JSON.parse(text) : text };
    const before = session.state.nodes;
    const edited = await session.edit({ op: "paste", nodes: [typed] });
    if (!edited) return;
    session.drafts.discard(id, field);
    reveal(...session.state.order.filter((key) => !(key in before)));
  }
  return (
    <div className="draft-refusal row" role="alert">
      <Icon icon="warning-sign" size={14} intent="warning" />
      <span className="grow">
        {node?.name ?? "A node"} was deleted before your changes to its {field === "recipe" ? "steps" : field} were
        saved.
      </span>
      {node && <Button size="small" intent="warning" text="Restore the node" onClick={restore} />}
      <Button size="small" text="Copy" onClick={() => copyText(text)} />
      <Button size="small" text="Discard" onClick={() => discardUndoably(session.drafts, draft)} />
    </div>
  );
}
