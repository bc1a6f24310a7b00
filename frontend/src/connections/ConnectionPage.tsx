import { Button, Callout, Icon, Tab, Tabs } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { useEffect } from "react";
import { useParams, useSearchParams } from "react-router";

import { ApiError } from "../api/client";
import { Failed } from "../api/Failed";
import { ExploreDatasetButton } from "../resources/lineageLinks";
import { MASTER } from "../resources/useDataset";
import { TopBar } from "../shell/TopBar";
import { Waiting } from "../table/Notice";
import { openDialog } from "../ui/dialogs";
import { GuardedButton } from "../ui/GuardedButton";
import { isOnServer, SOURCES } from "./addresses";
import { type Connection, testConnection, useConnection } from "./api";
import { ConnectionSettings } from "./ConnectionDialog";
import "./connections.css";
import { ExportDialog, takesExports } from "./ExportDialog";
import { QueryTab, SourceBrowser } from "./SourceBrowser";
import { TestOutcome } from "./TestOutcome";
import { TransferList } from "./TransferList";

export function ConnectionPage() {
  const id = useParams().id!;
  const { data: connection, error, refetch } = useConnection(id);
  if (connection && !(error instanceof ApiError)) return <Opened key={id} connection={connection} />;
  return (
    <div className="tabbed-page">
      <TopBar title="Connection" />
      {error ? <Failed error={error} retry={refetch} /> : <Waiting retry={refetch} />}
    </div>
  );
}

function Opened({ connection }: { connection: Connection }) {
  const { id, kind, may_use, is_database, version } = connection;
  const [search, setSearch] = useSearchParams();
  const test = useMutation({ mutationFn: () => testConnection({ id }), meta: { showsItsOwnError: true } });
  const { reset } = test;
  useEffect(() => reset(), [reset, version]);
  const uses = connection.transfers.length + connection.hidden_transfers;
  const tabs = Object.entries({
    source: may_use && (is_database ? "Tables" : "Files"),
    query: may_use && is_database && "Query",
    uses: "Used by",
  }).filter(([, title]) => title);
  const [tab, title] = tabs.find(([tab]) => tab === search.get("tab")) ?? tabs[0];
  const whoMayChange = isOnServer(kind) ? "an admin" : "the permission “May make connections”";

  return (
    <div className="tabbed-page">
      <TopBar resourceId={id}>
        {may_use && (
          <>
            <Button
              variant="minimal"
              icon="pulse"
              text="Test connection"
              loading={test.isPending}
              onClick={() => test.mutate()}
            />
            <GuardedButton
              variant="minimal"
              icon="cog"
              text="Settings"
              whyNot={!connection.may_change && `Changing this connection needs ${whoMayChange}.`}
              onClick={() => openDialog(<ConnectionSettings connection={connection} />)}
            />
            {takesExports(connection) && (
              <Button
                variant="minimal"
                icon="export"
                text="Export…"
                onClick={() => openDialog(<ExportDialog connection={connection} />)}
              />
            )}
          </>
        )}
        <ExploreDatasetButton id={id} branch={MASTER} reach="descendants" />
      </TopBar>
      <div className="tabbed-bar row">
        <Tabs
          id="connection"
          animate={false}
          selectedTabId={tab}
          onChange={(to) => setSearch({ ...Object.fromEntries(search), tab: String(to) })}
        >
          {tabs.map(([id, title]) => (
            <Tab key={id} id={id} title={title} tagContent={id === "uses" && uses ? uses : undefined} />
          ))}
        </Tabs>
        <span className="grow" />
        <span className="row muted">
          <Icon icon={SOURCES[kind].icon} size={13} />
          {SOURCES[kind].label}
          {/* A web address's query may hold a token. */}
          <span className="mono ellipsis">{kind === "https" ? connection.url?.split("?")[0] : connection.url}</span>
        </span>
      </div>
      <TestOutcome test={test} />
      {!may_use && (
        <Callout compact icon="eye-open" role="note">
          You can see what uses this connection. To see its address, test it, browse it, or sync or export with it, you
          need the editor role. Share lists the owners who can give you that.
        </Callout>
      )}
      <div className="tabbed-panel" role="tabpanel" aria-label={title as string}>
        {tab === "source" && <SourceBrowser connection={connection} />}
        {/* A query outlives a look at the tables. */}
        {may_use && is_database && (
          <div className="source-tab" hidden={tab !== "query"}>
            <QueryTab connection={connection} />
          </div>
        )}
        {tab === "uses" && <TransferList connection={connection} />}
      </div>
    </div>
  );
}
