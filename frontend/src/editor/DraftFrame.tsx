import { Button, Icon } from "@blueprintjs/core";
import { type ReactNode, useEffect } from "react";

import type { Language } from "../code/CodeEditor";
import { copyText } from "../ui/copyAndDownload";
import { useSession, useWorkbook } from "../workbook-state/context";
import { type Draft, draftKey, type TextField } from "../workbook-state/types";
import { ConflictDialog } from "./ConflictDialog";
import { discardUndoably } from "./discard";
import "./editor.css";
import { noteOpen } from "./requests";

interface Props {
  id: string;
  field: TextField;
  language: Language;
  children: ReactNode;
}

/** Says, around any editor of a draft, whether the text is saved, and what to do if it was refused. */
export function DraftFrame({ id, field, language, children }: Props) {
  const key = draftKey(id, field);
  const draft = useWorkbook((state) => state.drafts[key]);
  const cannotEdit = useWorkbook((state) => state.info?.cannot_edit);
  useEffect(() => noteOpen(key), [key]);
  return (
    <div className="draft-frame">
      {draft?.refused && <Refusal key={key} draft={draft} language={language} />}
      <div className="draft-editor">{children}</div>
      <span
        className="draft-state"
        role="status"
        aria-label="Saving"
        data-urgent={draft?.delayed}
        title={cannotEdit ?? undefined}
      >
        {draft ? pendingText(draft) : cannotEdit ? "Read-only" : "Saved"}
      </span>
    </div>
  );
}

const pendingText = ({ refused, delayed }: Draft) =>
  refused ? "Not saved" : delayed ? "Offline: kept in this browser" : "Saving…";

export function Refusal({ draft, language, subject }: { draft: Draft; language: Language; subject?: string }) {
  const session = useSession();
  const { drafts } = session;
  const isProtected = useWorkbook((state) => state.info?.protected);
  const { id, field, text, refused } = draft;
  return (
    <div className="draft-refusal row" role="alert">
      <Icon icon="warning-sign" size={14} intent="warning" />
      <span className="grow">
        Your changes{subject && ` to ${subject}`} are not saved. {refused?.message}
      </span>
      {!refused?.clash ? (
        <>
          {isProtected ? (
            <Button size="small" intent="primary" text="Continue on a branch…" onClick={() => session.offerBranch()} />
          ) : (
            <Button size="small" text="Try again" onClick={() => drafts.type(id, field, text)} />
          )}
          <Button size="small" text="Copy" onClick={() => copyText(text)} />
          <Button size="small" text="Discard" onClick={() => discardUndoably(drafts, draft)} />
        </>
      ) : (
        <ConflictDialog draft={draft} clash={refused.clash} language={language} />
      )}
    </div>
  );
}
