import { Button, Tag } from "@blueprintjs/core";
import { type ReactNode, useEffect } from "react";
import { Link } from "react-router";

import { api } from "../api/client";
import { useConnection } from "../api/live";
import { Inbox } from "../notifications/Inbox";
import { useResource } from "../resources/useResource";
import { ShareDialog } from "../sharing/ShareDialog";
import { openDialog } from "../ui/dialogs";
import { Breadcrumb } from "./Breadcrumb";
import { QuickSearch } from "./QuickSearch";
import { UserMenu } from "./UserMenu";

interface Props {
  resourceId?: string;
  title?: string;
  children?: ReactNode;
}

export function TopBar({ resourceId, title, children }: Props) {
  const query = useResource(resourceId);
  const resource = query.isError ? undefined : query.data;
  const lost = useConnection((connection) => connection.lost);
  const name = resource?.name ?? title;
  const visited = resource?.id;

  useEffect(() => {
    document.title = name ? `${name} · Flintbook` : "Flintbook";
  }, [name]);
  useEffect(() => {
    if (!visited) return;
    // A gap in Recent is not worth interrupting anyone for.
    api.POST("/api/resources/{resource_id}/visit", { params: { path: { resource_id: visited } } }).catch(() => {});
  }, [visited]);

  return (
    <header className="top-bar row">
      <Link to="/" className="top-bar-logo row" aria-label="Flintbook home">
        <img src={`${import.meta.env.BASE_URL}logo.svg`} alt="" width={20} height={20} />
        {!resourceId && "Flintbook"}
      </Link>
      {resource ? <Breadcrumb resource={resource} /> : <span className="muted">{title}</span>}
      <div className="top-bar-actions row">{children}</div>
      {lost && (
        <Tag minimal intent="warning" icon="offline" role="status">
          Reconnecting…
        </Tag>
      )}
      {resource && (
        <Button
          variant="minimal"
          icon="people"
          text="Share"
          onClick={() => openDialog(<ShareDialog id={resource.id} />)}
        />
      )}
      <QuickSearch />
      <Inbox />
      <UserMenu />
    </header>
  );
}
