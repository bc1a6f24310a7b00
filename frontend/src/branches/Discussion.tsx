import { InputGroup, TextArea } from "@blueprintjs/core";
import { useState } from "react";

import { api } from "../api/client";
import { GuardedButton } from "../ui/GuardedButton";
import { Markdown } from "../ui/Markdown";
import { fullTime, relativeTime } from "../ui/time";
import { type Review, useStep } from "./review";

const ACTIONS: Record<string, string> = {
  requested: "requested the merge",
  voided: "updated the merge, so it needs a new approval",
  closed: "closed the request",
  reverted: "reverted the merge",
};

export function Discussion({ review }: { review: Review }) {
  const isPreview = review.status === "preview";
  const [title, setTitle] = useState("");
  const [text, setText] = useState("");
  const send = useStep(review, async (params) => {
    if (isPreview) await api.POST("/api/merges/{id}/request", { params, body: { title, description: text } });
    else await api.POST("/api/merges/{id}/comments", { params, body: { text } });
    setText((now) => (now === text ? "" : now));
  });
  const isReady = Boolean((isPreview ? title : text).trim()) && !send.isPending;
  return (
    <aside className="merge-discussion" aria-label="Discussion">
      <h3>{isPreview ? "Ask for a review" : "Discussion"}</h3>
      {review.events.map(({ id, action, author, text, created_at }) => (
        <article key={id}>
          <b>{author ?? "A former user"}</b> {ACTIONS[action] ?? action}{" "}
          <time className="muted" title={fullTime(created_at)}>
            {relativeTime(created_at)}
          </time>
          {text && <Markdown>{text}</Markdown>}
        </article>
      ))}
      {!(isPreview && review.role === "viewer") && (
        <form
          onSubmit={(event) => {
            event.preventDefault();
            if (isReady) send.mutate();
          }}
        >
          {isPreview && (
            <InputGroup aria-label="Title" placeholder="Title" maxLength={200} value={title} onValueChange={setTitle} />
          )}
          <TextArea
            fill
            rows={3}
            aria-label={isPreview ? "Description" : "Comment"}
            placeholder={isPreview ? "What changes, and why?" : "Write a comment"}
            value={text}
            onChange={(event) => setText(event.target.value)}
            onKeyDown={(event) => {
              if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.form!.requestSubmit();
            }}
          />
          <GuardedButton
            type="submit"
            text={isPreview ? "Request merge" : "Comment"}
            whyNot={
              !isReady && (send.isPending ? "It is being sent." : `Write a ${isPreview ? "title" : "comment"} first.`)
            }
          />
        </form>
      )}
    </aside>
  );
}
