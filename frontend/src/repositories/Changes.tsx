import { Button, Tag } from "@blueprintjs/core";
import { useState } from "react";

import { CodeDiff } from "../code/CodeDiff";
import { Notice, Waiting } from "../table/Notice";
import { Pager } from "../ui/Pager";
import { countOf, formatSize } from "../ui/time";
import { type Change, type Entry, fetchContent, useGitObject } from "./api";
import { languageOf } from "./languages";

const PAGE = 20;
// Removed lines are all drawn at once, so many of them would hold up the page.
const SHOWN_UNASKED_BYTES = 100_000;

export function Changes({ id, changes, conflicts = [] }: { id: string; changes: Change[]; conflicts?: string[] }) {
  const [offset, setOffset] = useState(0);
  return (
    <>
      <div className="row">
        <h3 className="grow">{countOf(changes.length, "file")} changed</h3>
        <Pager offset={offset} size={PAGE} total={changes.length} onChange={setOffset} />
      </div>
      {changes.slice(offset, offset + PAGE).map((change, index) => (
        <ChangedFile key={offset + index} id={id} change={change} inConflict={conflicts.includes(change.path)} />
      ))}
    </>
  );
}

function ChangedFile({ id, change, inConflict }: { id: string; change: Change; inConflict: boolean }) {
  const [isOpen, setOpen] = useState(true);
  const { path, before, after } = change;
  return (
    <section className="repository-change" aria-label={path}>
      <header className="row">
        <Button
          variant="minimal"
          size="small"
          icon={isOpen ? "chevron-down" : "chevron-right"}
          aria-label={isOpen ? "Fold" : "Unfold"}
          onClick={() => setOpen(!isOpen)}
        />
        <strong className="grow ellipsis" title={path}>
          {path}
        </strong>
        {inConflict && <Tag intent="danger">Conflict</Tag>}
        {before?.kind !== after?.kind && [before, after].some((side) => side && side.kind !== "file") && (
          <Tag minimal>{[before?.kind, after?.kind].filter(Boolean).join(" → ")}</Tag>
        )}
        <Tag minimal intent={!before ? "success" : !after ? "danger" : "none"}>
          {!before ? "Added" : !after ? "Deleted" : "Changed"}
        </Tag>
      </header>
      {isOpen && before?.id !== after?.id && <Difference id={id} change={change} />}
    </section>
  );
}

async function fetchSide(id: string, side: Entry | null) {
  if (side && side.kind !== "submodule") return fetchContent(id, side.id);
  return { size: 0, is_binary: false, text: side ? `Submodule at ${side.id}\n` : "" };
}

function Difference({ id, change: { path, before, after } }: { id: string; change: Change }) {
  const [isAsked, setAsked] = useState(false);
  const sides = useGitObject([id, "difference", before?.id, after?.id], () =>
    Promise.all([fetchSide(id, before), fetchSide(id, after)]),
  );
  if (!sides.data) return <Waiting error={sides.error} retry={sides.refetch} />;
  const [old, now] = sides.data;
  if (old.text === null || now.text === null) {
    const sizes = [before && formatSize(old.size), after && formatSize(now.size)].filter(Boolean).join(" → ");
    return <Notice>{`${old.is_binary || now.is_binary ? "Binary file" : "Too large to show"}, ${sizes}`}</Notice>;
  }
  // The editor reads every kind of line ending as the same.
  if (old.text.replace(/\r\n?/g, "\n") === now.text.replace(/\r\n?/g, "\n")) {
    return <Notice>{old.text ? "Only the line endings differ." : "An empty file."}</Notice>;
  }
  if (before && after && old.size > SHOWN_UNASKED_BYTES && !isAsked) {
    return (
      <Notice>
        <Button size="small" text="Show the changes to this large file" onClick={() => setAsked(true)} />
      </Notice>
    );
  }
  return <CodeDiff before={old.text} after={now.text} language={languageOf(path)} />;
}
