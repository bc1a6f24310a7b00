import "./notifications.css";

import { Button } from "@blueprintjs/core";
import { useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";

import { api, type Schemas } from "../api/client";
import { livePage } from "../api/liveQuery";
import { GuardedButton } from "../ui/GuardedButton";
import { Popover } from "../ui/Popover";
import { fullTime, relativeTime } from "../ui/time";
import { errorMessage } from "../ui/toast";

export function Inbox() {
  const [isOpen, setOpen] = useState(false);
  const inbox = useInfiniteQuery({
    queryKey: ["inbox"],
    queryFn: (page) => livePage(page, api.GET("/api/inbox", { params: { query: { before: page.pageParam } } })),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: ({ entries, more }) => (more ? entries.at(-1)?.id : undefined),
  });
  const reading = useMutation({
    mutationFn: (body: Schemas["InboxRange"]) => api.POST("/api/inbox/read", { body }),
  });
  const entries = inbox.data?.pages.flatMap((page) => page.entries) ?? [];
  const unread = inbox.data?.pages[0].unread ?? 0;

  const content = (
    <section className="inbox" aria-label="Notifications">
      <header className="row">
        <b className="grow">Notifications</b>
        <GuardedButton
          variant="minimal"
          size="small"
          text="Mark all as read"
          whyNot={!unread && "Nothing is unread."}
          onClick={() => reading.mutate({ first: 0, last: entries[0].id })}
        />
      </header>
      <div className="inbox-entries">
        {entries.map(({ id, title, body, url, created_at, read }) => (
          <Link
            key={id}
            to={url}
            className={read ? "" : "unread"}
            onClick={() => {
              reading.mutate({ first: id, last: id });
              setOpen(false);
            }}
          >
            <b>{title}</b>
            <time className="muted" title={fullTime(created_at)}>
              {relativeTime(created_at)}
            </time>
            <p className="muted">{body}</p>
          </Link>
        ))}
        {inbox.hasNextPage && <Button fill variant="minimal" text="Show older" onClick={() => inbox.fetchNextPage()} />}
        {entries.length === 0 && (
          <p className="inbox-empty muted">
            {inbox.error
              ? errorMessage(inbox.error)
              : "Nothing yet. Watch a dataset on its Health tab to hear of failures."}
          </p>
        )}
      </div>
    </section>
  );
  return (
    <Popover
      animation="minimal"
      arrow={false}
      placement="bottom-end"
      isOpen={isOpen}
      onInteraction={setOpen}
      content={content}
    >
      <Button
        variant="minimal"
        icon="notifications"
        className="inbox-bell"
        aria-label={unread ? `Notifications, ${unread} unread` : "Notifications"}
        data-unread={unread > 99 ? "99+" : unread || undefined}
      />
    </Popover>
  );
}
