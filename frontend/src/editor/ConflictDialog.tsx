import { useEffect, useState } from "react";

import { ClashDialog, type ClashStep } from "../code/ClashDialog";
import type { Language } from "../code/CodeEditor";
import { showError } from "../ui/toast";
import { useSession, useWorkbook } from "../workbook-state/context";
import { type Clash, type Draft, storedText } from "../workbook-state/types";
import { isTyped, readable } from "./readable";

export function ConflictDialog({ draft, clash, language }: { draft: Draft; clash: Clash; language: Language }) {
  const { drafts } = useSession();
  const { id, field, text } = draft;
  const kind = draft.node?.kind;
  const [step, setStep] = useState<ClashStep>();
  const [theirs, mine] = clash.outcomes;

  // Either side may have gone on typing since the refusal.
  const stored = useWorkbook((state) => storedText(state, id, field));
  useEffect(() => {
    if (step === "compare") drafts.retry(id, field).catch(showError);
  }, [drafts, id, field, step, stored]);

  return (
    <ClashDialog
      step={step}
      onStep={setStep}
      theirs={theirs}
      mine={mine}
      text={text}
      onType={(typed) => drafts.type(id, field, typed)}
      onResolve={(chosen) => drafts.resolve(id, field, chosen, clash)}
      language={language}
      isBehind={clash.text !== text}
      mayCombine={isTyped(kind, field)}
      readable={(side) => readable(kind, field, side)}
    >
      What you don't choose stays in History.
    </ClashDialog>
  );
}
