import { Button, Icon } from "@blueprintjs/core";
import { useState } from "react";

import { api, type Schemas } from "../api/client";
import { CodeDiff } from "../code/CodeDiff";
import { CodeEditor } from "../code/CodeEditor";
import { readable } from "../steps/wording";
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
  const [combined, setCombined] = useState<string>();
  const resolve = useStep(review, async (params, resolution: Schemas["Resolution"] | null) => {
    await api.POST("/api/merges/{id}/resolve", { params, body: { key, resolution } });
    setCombined(undefined);
  });
  const disabled = review.role === "viewer" || resolve.isPending;
  const language = languageOf(conflict.ours ?? conflict.theirs, field ?? "code");

  if (resolution) {
    return (
      <div className="merge-conflict resolved row">
        <Icon icon="tick-circle" size={14} intent="success" />
        <span className="grow">
          {problem} <b>{resolution.text == null ? choices[SIDES.indexOf(resolution.side)] : "Combined by hand"}.</b>
        </span>
        <Button size="small" text="Reopen" disabled={disabled} onClick={() => resolve.mutate(null)} />
      </div>
    );
  }

  const side = (fields: Fields) => {
    if (!fields) return <p className="muted">Deleted</p>;
    const name =
      field === "template"
        ? "code"
        : (field ?? (conflict.kind === "cycle" || !textOf(fields, "code") ? "inputs" : "code"));
    if (name !== "code") return <p>{`${labelOf(name)}: ${showField(fields, name)}`}</p>;
    return <CodeEditor value={textOf(fields, "code")} language={languageOf(fields, name)} label="Code" readOnly />;
  };
  return (
    <section className="merge-conflict" aria-label="Conflict">
      <header className="row">
        <Icon icon="warning-sign" size={14} intent="danger" />
        <span className="grow">{problem}</span>
        {texts && field !== "recipe" && combined === undefined && (
          <Button size="small" text="Edit to combine" disabled={disabled} onClick={() => setCombined(texts[1])} />
        )}
      </header>
      {texts && combined !== undefined ? (
        <>
          <div className="merge-sides">
            <b>With the lines of {review.target}</b>
            <div className="row">
              <b className="grow">Combined: edit it here</b>
              <Button size="small" text="Cancel" onClick={() => setCombined(undefined)} />
              <Button
                size="small"
                intent="primary"
                text="Use combined"
                disabled={disabled}
                onClick={() => resolve.mutate({ side: "theirs", text: combined })}
              />
            </div>
          </div>
          <div className="merge-sides merge-texts">
            <CodeEditor value={texts[0]} language={language} label={`Text on ${review.target}`} readOnly />
            <CodeEditor value={combined} language={language} label="Combined text" onChange={setCombined} />
          </div>
        </>
      ) : (
        <>
          <div className="merge-sides">
            {SIDES.map((side, at) => (
              <div key={side} className="row">
                <b className="grow ellipsis">
                  {texts ? "With the lines of" : "On"} {at ? review.source : review.target}
                </b>
                <Button size="small" text={choices[at]} disabled={disabled} onClick={() => resolve.mutate({ side })} />
              </div>
            ))}
          </div>
          {texts ? (
            <div className="merge-code">
              <CodeDiff
                before={readable(field, texts[0])}
                after={readable(field, texts[1])}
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
