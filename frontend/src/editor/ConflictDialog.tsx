import { Button, Dialog, DialogFooter } from "@blueprintjs/core";
import { useEffect, useState } from "react";

import { CodeDiff } from "../code/CodeDiff";
import { CodeEditor, type Language } from "../code/CodeEditor";
import { showError } from "../ui/toast";
import { useSession, useWorkbook } from "../workbook-state/context";
import { type Clash, type Draft, storedText } from "../workbook-state/types";
import { isTyped, readable } from "./readable";

/** The dialog waits behind a button, since one that opened by itself would take the keys of someone typing. */
export function ConflictDialog({ draft, clash, language }: { draft: Draft; clash: Clash; language: Language }) {
  const { drafts } = useSession();
  const { id, field, text } = draft;
  const kind = draft.node?.kind;
  const [step, setStep] = useState<"compare" | "combine">();
  const [theirs, mine] = clash.outcomes;
  const isBehind = clash.text !== text;
  const resolve = (chosen: string) => drafts.resolve(id, field, chosen, clash);

  // Either side may have gone on typing since the refusal.
  const stored = useWorkbook((state) => storedText(state, id, field));
  useEffect(() => {
    if (step === "compare") drafts.retry(id, field).catch(showError);
  }, [drafts, id, field, step, stored]);

  function combine() {
    drafts.type(id, field, mine);
    setStep("combine");
  }

  return (
    <>
      <Button size="small" intent="warning" text="Resolve…" onClick={() => setStep("compare")} />
      <Dialog
        isOpen={Boolean(step)}
        title="Two edits in one place"
        className="conflict"
        onClose={() => setStep(undefined)}
      >
        <div className="conflict-sides conflict-titles">
          <b>With theirs, which is saved</b>
          <b>{step === "combine" ? "Combined: edit it here" : "With mine"}</b>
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
            <CodeDiff
              before={readable(kind, field, theirs)}
              after={readable(kind, field, mine)}
              language={language}
              sideBySide
            />
          </div>
        )}
        <DialogFooter
          actions={
            step === "combine" ? (
              <>
                <Button text="Compare" onClick={() => setStep("compare")} />
                <Button intent="primary" text="Save combined" onClick={() => resolve(text)} />
              </>
            ) : (
              <>
                <Button text="Take theirs" loading={isBehind} onClick={() => resolve(theirs)} />
                <Button text="Keep mine" loading={isBehind} onClick={() => resolve(mine)} />
                {isTyped(kind, field) && (
                  <Button intent="primary" text="Edit to combine" loading={isBehind} onClick={combine} />
                )}
              </>
            )
          }
        >
          <span className="muted">
            The choice is only about what differs here. What you don't choose stays in History.
          </span>
        </DialogFooter>
      </Dialog>
    </>
  );
}
