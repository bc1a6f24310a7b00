import { Button, Dialog, DialogFooter } from "@blueprintjs/core";
import type { ReactNode } from "react";

import { CodeDiff } from "./CodeDiff";
import { CodeEditor, type Language } from "./CodeEditor";

export type ClashStep = "compare" | "combine" | undefined;

interface Props {
  /** The dialog is closed while there is no step. */
  step: ClashStep;
  onStep: (step: ClashStep) => void;
  /** Both texts have all that did merge, and differ only where the two edits clash. */
  theirs: string;
  mine: string;
  /** This is the user's own text, in which the two are combined. */
  text: string;
  onType: (text: string) => void;
  onResolve: (text: string) => void;
  language: Language;
  isBehind?: boolean;
  mayCombine?: boolean;
  readable?: (text: string) => string;
  /** The children say what becomes of the side that is not chosen. */
  children: ReactNode;
}

/** The dialog waits behind a button, since one that opened by itself would take the keys of someone typing. */
export function ClashDialog(props: Props) {
  const { step, onStep, theirs, mine, text, onType, onResolve, language, isBehind, children } = props;
  const { mayCombine = true, readable = String } = props;

  function combine() {
    onType(mine);
    onStep("combine");
  }

  return (
    <>
      <Button size="small" intent="warning" text="Resolve…" onClick={() => onStep("compare")} />
      <Dialog
        isOpen={Boolean(step)}
        title="Two edits in one place"
        className="conflict"
        onClose={() => onStep(undefined)}
      >
        <div className="conflict-sides conflict-titles">
          <b>With theirs, which is saved</b>
          <b>{step === "combine" ? "Combined: edit it here" : "With mine"}</b>
        </div>
        {step === "combine" ? (
          <div className="conflict-sides conflict-texts">
            <CodeEditor value={theirs} language={language} label="Their text" readOnly />
            <CodeEditor value={text} language={language} label="Combined text" onChange={onType} />
          </div>
        ) : (
          <div className="conflict-texts">
            <CodeDiff before={readable(theirs)} after={readable(mine)} language={language} sideBySide />
          </div>
        )}
        <DialogFooter
          actions={
            step === "combine" ? (
              <>
                <Button text="Compare" onClick={() => onStep("compare")} />
                <Button intent="primary" text="Save combined" onClick={() => onResolve(text)} />
              </>
            ) : (
              <>
                <Button text="Take theirs" loading={isBehind} onClick={() => onResolve(theirs)} />
                <Button text="Keep mine" loading={isBehind} onClick={() => onResolve(mine)} />
                {mayCombine && <Button intent="primary" text="Edit to combine" loading={isBehind} onClick={combine} />}
              </>
            )
          }
        >
          <span className="muted">The choice is only about what differs here. {children}</span>
        </DialogFooter>
      </Dialog>
    </>
  );
}
