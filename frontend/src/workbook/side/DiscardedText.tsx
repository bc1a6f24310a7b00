import { Button, Icon } from "@blueprintjs/core";
import { useState } from "react";

import { CodeDiff } from "../../code/CodeDiff";
import { readable } from "../../editor/readable";
import { copyText } from "../../ui/copyAndDownload";
import { fullTime, relativeTime } from "../../ui/time";
import { useSession, useWorkbook } from "../../workbook-state/context";
import type { Discarded } from "../../workbook-state/types";
import { languageOf } from "../UnsavedText";

/** Shows rows of the history for text that was never stored, and so is in no revision. */
export function DiscardedText({ now }: { now: number }) {
  const discarded = useWorkbook((state) => state.discarded);
  return discarded.map((entry) => <Row key={entry.key} entry={entry} now={now} />);
}

function Row({ entry, now }: { entry: Discarded; now: number }) {
  const { drafts } = useSession();
  const [isOpen, setOpen] = useState(false);
  const { draft, at } = entry;
  const action = (text: string, run: () => void) => (
    <Button variant="minimal" size="small" intent="primary" text={text} onClick={run} />
  );
  return (
    <li className="revision">
      <button className="revision-head" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon icon={isOpen ? "chevron-down" : "chevron-right"} size={14} className="muted" />
        <span className="grow">
          <span className="revision-summary">Discarded changes to {draft.node?.name ?? "the global code"}</span>
          <span className="muted" title={fullTime(at)}>
            You · {relativeTime(at, now)} · only in this browser
          </span>
        </span>
      </button>
      {isOpen && (
        <div className="revision-body">
          <section className="change">
            <CodeDiff
              language={languageOf(draft)}
              before={readable(draft.node?.kind, draft.field, draft.base)}
              after={readable(draft.node?.kind, draft.field, draft.text)}
            />
            <footer className="row">
              {action("Put back", () => drafts.putBack(entry))}
              {action("Copy", () => copyText(draft.text))}
              {action("Delete", () => drafts.forget(entry))}
            </footer>
          </section>
        </div>
      )}
    </li>
  );
}
