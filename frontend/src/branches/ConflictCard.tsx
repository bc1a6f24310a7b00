import { Button, Icon } from "@blueprintjs/core";
import { useState } from "react";

import { api, type Schemas } from "../api/client";
import { useMe } from "../api/me";
import { CodeDiff } from "../code/CodeDiff";
import { CodeEditor } from "../code/CodeEditor";
import { isTyped, readable } from "../editor/readable";
import { GuardedButton, NEEDS_EDITOR } from "../ui/GuardedButton";
import { useKept } from "../workbook-state/kept";
import {
  type Conflict,
  type Fields,
  labelOf,
  languageOf,
  type Review,
  showField,
  textOf,
  useStep,
  wordsFor,
} from "./review";

const SIDES = ["ours", "theirs"] as const;

export function ConflictCard({ review, conflict }: { review: Review; conflict: Conflict }) {
  const { key, field, texts, resolution } = conflict;
  const { problem, choices } = wordsFor(conflict, review);
  const kind = (conflict.ours ?? conflict.theirs)?.kind;
  // The text is not kept by the conflict's key, which changes with either branch. It stays, as a resolution may lapse.
  const [kept, setKept] = useKept<{ text: string; start: string }>(useMe().username, review.id, conflict.item, field);
  const [isCombining, setCombining] = useState(Boolean(kept));
  const combined = texts && isCombining ? (kept ?? { text: texts[1], start: texts[1] }) : undefined;
  const resolve = useStep(review, (params, resolution: Schemas["Resolution"] | null) =>
    api.POST("/api/merges/{id}/resolve", { params, body: { key, resolution } }),
  );
  const whyNot = review.role === "viewer" ? NEEDS_EDITOR : resolve.isPending && "Your choice is being saved.";
  const language = languageOf(conflict.ours ?? conflict.theirs, field ?? "code");

  if (resolution) {
    return (
      <div className="merge-conflict resolved row">
        <Icon icon="tick-circle" size={14} intent="success" />
        <span className="grow">
          {problem} <b>{resolution.text == null ? choices[SIDES.indexOf(resolution.side)] : "Combined by hand"}.</b>
        </span>
        <GuardedButton size="small" text="Reopen" whyNot={whyNot} onClick={() => resolve.mutate(null)} />
      </div>
    );
  }

  const side = (fields: Fields) => {
    if (!fields) return <p className="muted">Deleted</p>;
    if (conflict.kind === "outputs")
      return <p>{["outputs", "saved"].map((name) => `${name}: ${showField(fields, name)}`).join("; ")}</p>;
    const name =
      field === "template"
        ? "code"
        : (field ?? (conflict.kind === "cycle" || !textOf(fields, "code") ? "inputs" : "code"));
    if (name !== "code") return <p>{`${labelOf(name)}: ${showField(fields, name)}`}</p>;
    const text = readable(fields.kind, name, textOf(fields, name));
    return <CodeEditor value={text} language={languageOf(fields, name)} label="Code" readOnly />;
  };
  return (
    <section className="merge-conflict" aria-label="Conflict">
      <header className="row">
        <Icon icon="warning-sign" size={14} intent="danger" />
        <span className="grow">{problem}</span>
        {texts && isTyped(kind, field) && !combined && (
          <GuardedButton size="small" text="Edit to combine" whyNot={whyNot} onClick={() => setCombining(true)} />
        )}
      </header>
      {texts && combined ? (
        <>
          <div className="merge-sides">
            <b>With the lines of {review.target}</b>
            <div className="row">
              <b className="grow">Combined: edit it here</b>
              {kept && <Button size="small" text="Start over" onClick={() => setKept(undefined)} />}
              <Button size="small" text="Compare" onClick={() => setCombining(false)} />
              <GuardedButton
                size="small"
                intent="primary"
                text="Use combined"
                whyNot={whyNot}
                onClick={() => resolve.mutate({ side: "theirs", ...combined })}
              />
            </div>
          </div>
          <div className="merge-sides merge-texts">
            <CodeEditor value={texts[0]} language={language} label={`Text on ${review.target}`} readOnly />
            <CodeEditor
              value={combined.text}
              language={language}
              label="Combined text"
              onChange={(text) => setKept({ ...combined, text })}
            />
          </div>
          {combined.start !== texts[1] && (
            <footer className="merge-notice warning">
              This text changed on a branch after you began to combine it. Those changes are merged into yours, except
              in the lines that you edited.
            </footer>
          )}
        </>
      ) : (
        <>
          <div className="merge-sides">
            {SIDES.map((side, at) => (
              <div key={side} className="row">
                <b className="grow ellipsis">
                  {texts ? "With the lines of" : "On"} {at ? review.source : review.target}
                </b>
                <GuardedButton
                  size="small"
                  text={choices[at]}
                  whyNot={whyNot}
                  onClick={() => resolve.mutate({ side })}
                />
              </div>
            ))}
          </div>
          {texts ? (
            <div className="merge-code">
              <CodeDiff
                before={readable(kind, field, texts[0])}
                after={readable(kind, field, texts[1])}
                language={language}
                sideBySide
              />
            </div>
          ) : (
            <div className="merge-sides merge-texts">
              {side(conflict.ours)}
              {side(conflict.theirs)}
            </div>
          )}
        </>
      )}
    </section>
  );
}
