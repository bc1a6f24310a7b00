import { Button, Dialog, DialogFooter } from "@blueprintjs/core";
import { useState } from "react";

import { CodeDiff } from "../../code/CodeDiff";
import { CodeEditor, type Language } from "../../code/CodeEditor";
import { readable } from "../../steps/wording";
import { useSession, useWorkbook } from "../state/context";
import { type Draft, storedText } from "../state/types";
import { discardUndoably } from "./discard";

/** A button, since a dialog that opened by itself would take the keys of someone who is typing. */
export function ConflictDialog({ draft, language }: { draft: Draft; language: Language }) {
  const { drafts } = useSession();
  const { id, field, text } = draft;
  // They may have gone on typing since the refusal.
  const theirs = useWorkbook((state) => storedText(state, id, field)) ?? draft.refused?.current ?? "";
  const [step, setStep] = useState<"compare" | "combine">();
  // A grid or a form could not show text that was edited by hand.
  const isTyped = field !== "recipe" && !(field === "code" && draft.node?.kind === "table");
  const keep = () => drafts.resolve(id, field, text, theirs);

  return (
    <>
      <Button size="small" intent="warning" text="Resolve…" onClick={() => setStep("compare")} />
      <Dialog
        isOpen={Boolean(step)}
        title="Two edits to the same lines"
        className="conflict"
        onClose={() => setStep(undefined)}
      >
        <div className="conflict-sides conflict-titles">
          <b>Theirs, which is saved</b>
          <b>{step === "combine" ? "Combined: edit it here" : "Mine"}</b>
        </div>
        {step === "combine" ? (
          <div className="conflict-sides conflict-texts">
            <CodeEditor value={theirs} language={language} label="Their text" readOnly />
            <CodeEditor
              value={text}
              language={language}
              label="Combined text"
              onChange={(typed) => drafts.type(id, field, typed)}
            />
          </div>
        ) : (
          <div className="conflict-texts">
            <CodeDiff before={readable(field, theirs)} after={readable(field, text)} language={language} sideBySide />
          </div>
        )}
        <DialogFooter
          actions={
            step === "combine" ? (
              <>
                <Button text="Compare" onClick={() => setStep("compare")} />
                <Button intent="primary" text="Save combined" onClick={keep} />
              </>
            ) : (
              <>
                <Button text="Take theirs" onClick={() => discardUndoably(drafts, draft)} />
                <Button text="Keep mine" onClick={keep} />
                {isTyped && <Button intent="primary" text="Edit to combine" onClick={() => setStep("combine")} />}
              </>
            )
          }
        >
          <span className="muted">The text that you don't choose stays in History.</span>
        </DialogFooter>
      </Dialog>
    </>
  );
}
