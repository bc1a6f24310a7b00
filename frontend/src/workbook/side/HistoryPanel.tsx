import { Alert, Button, Icon, type IconName, Spinner, Tag } from "@blueprintjs/core";
import { useState } from "react";

import type { Schemas } from "../../api/client";
import { Failed } from "../../api/Failed";
import { CodeDiff } from "../../code/CodeDiff";
import { PanelHeader } from "../../ui/SidePanels";
import { formatCount, fullTime, relativeTime } from "../../ui/time";
import { useSession, useWorkbook } from "../../workbook-state/context";
import { type Change, describeChange } from "./changes";
import { DiscardedText } from "./DiscardedText";
import { useNow } from "./Elapsed";
import { restore, useChanges, useRevisions } from "./history";

type Revision = Schemas["RevisionOut"];
type Save = Schemas["Save"];

const CHANGES_AT_ONCE = 20;

export function HistoryPanel() {
  const { query, revisions } = useRevisions();
  const [opened, setOpened] = useState<number>();
  const now = useNow(30_000);
  return (
    <>
      <PanelHeader title="History" />
      {!revisions && query.error && <Failed error={query.error} retry={query.refetch} />}
      <ol className="side-list">
        <DiscardedText now={now} />
        {revisions?.map((revision, index) => (
          <li key={revision.id} className="revision">
            <button
              className="revision-head"
              aria-expanded={revision.id === opened}
              onClick={() => setOpened(revision.id === opened ? undefined : revision.id)}
            >
              <Icon icon={revision.id === opened ? "chevron-down" : "chevron-right"} size={14} className="muted" />
              <span className="grow">
                <span className="revision-summary">{revision.summary}</span>
                <span className="muted" title={fullTime(revision.created_at)}>
                  {revision.author ?? "A deleted user"} · {relativeTime(revision.created_at, now)} · revision{" "}
                  {revision.id}
                </span>
              </span>
              {index === 0 && <Tag minimal>Current</Tag>}
            </button>
            {revision.id === opened && <RevisionChanges revision={revision} isCurrent={index === 0} />}
          </li>
        ))}
        {query.hasNextPage && (
          <li className="side-note">
            <Button fill text="Show older" loading={query.isFetchingNextPage} onClick={() => query.fetchNextPage()} />
          </li>
        )}
      </ol>
    </>
  );
}

function RevisionChanges({ revision, isCurrent }: { revision: Revision; isCurrent: boolean }) {
  const session = useSession();
  const canEdit = useWorkbook((state) => !state.info?.cannot_edit);
  const [save, setSave] = useState<Save>(revision);
  const saves = useChanges(revision.id).data?.saves ?? [];
  const { data, error, refetch } = useChanges(save.id);
  const [shown, setShown] = useState(CHANGES_AT_ONCE);
  const [asking, setAsking] = useState(false);
  if (!data) return error ? <Failed error={error} retry={refetch} /> : <Spinner size={16} className="side-note" />;
  return (
    <div className="revision-body">
      {saves.length > 1 && <SavePicker saves={saves} save={save} onChange={setSave} />}
      {data.changes.slice(0, shown).map((change, index) => (
        <ItemChange
          key={index}
          change={change}
          revision={data.saves.at(-1)!.id}
          previous={data.before}
          canEdit={canEdit}
        />
      ))}
      {data.changes.length > shown && (
        <Button
          variant="minimal"
          size="small"
          text={`Show more of the ${formatCount(data.changes.length)} changes`}
          onClick={() => setShown(shown + CHANGES_AT_ONCE)}
        />
      )}
      {data.left_out?.changes.map((change, index) => (
        <ItemChange
          key={index}
          note="The source's version, which lost a conflict"
          change={change}
          revision={data.left_out!.revision}
          previous={null}
          canEdit={canEdit}
        />
      ))}
      {canEdit && !(isCurrent && save.id === revision.id) && (
        <Button size="small" icon="history" text="Restore the workbook to here…" onClick={() => setAsking(true)} />
      )}
      <Alert
        isOpen={asking}
        intent="primary"
        icon="history"
        confirmButtonText="Restore"
        cancelButtonText="Cancel"
        canEscapeKeyCancel
        onConfirm={() => restore(session, save.id)}
        onClose={() => setAsking(false)}
      >
        Every node goes back to how it was on {fullTime(save.created_at)}, for everyone. Later revisions stay in the
        history, and datasets keep their data until you run again.
      </Alert>
    </div>
  );
}

/** Steps through the revisions that one entry stands for. */
function SavePicker({ saves, save, onChange }: { saves: Save[]; save: Save; onChange: (save: Save) => void }) {
  const at = saves.findIndex(({ id }) => id === save.id);
  const step = (label: string, icon: IconName, to?: Save) => (
    <Button
      variant="minimal"
      size="small"
      icon={icon}
      aria-label={label}
      title={label}
      disabled={!to}
      onClick={() => onChange(to!)}
    />
  );
  return (
    <div className="row">
      {step("Earlier save", "chevron-left", saves[at - 1])}
      <input
        type="range"
        className="grow"
        aria-label="Save"
        max={saves.length - 1}
        value={at}
        onChange={({ target }) => onChange(saves[target.valueAsNumber])}
      />
      {step("Later save", "chevron-right", saves[at + 1])}
      <span className="muted" title={fullTime(save.created_at)}>
        Save {formatCount(at + 1)} of {formatCount(saves.length)}
      </span>
    </div>
  );
}

interface ItemProps {
  /** The note is shown in place of what changed. */
  note?: string;
  change: Change;
  revision: number;
  previous: number | null;
  canEdit: boolean;
}

function ItemChange({ note, change, revision, previous, canEdit }: ItemProps) {
  const session = useSession();
  const { id, title, facts, texts, restorable } = describeChange(change);
  const action = (text: string, to: number) => (
    <Button variant="minimal" size="small" intent="primary" text={text} onClick={() => restore(session, to, id)} />
  );
  return (
    <section className="change" aria-label={title}>
      <header>
        <strong>{title}</strong> <span className="muted">{note ?? facts.join(" · ")}</span>
      </header>
      {texts.map(({ field, language, before, after }) => (
        <CodeDiff key={field} language={language} before={before} after={after} />
      ))}
      {canEdit && restorable && (
        <footer className="row">
          {change.after && action("Restore this version", revision)}
          {change.before && previous && action(change.after ? "Restore the one before" : "Bring it back", previous)}
        </footer>
      )}
    </section>
  );
}
