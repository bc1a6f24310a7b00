import { Button, Tab, Tabs } from "@blueprintjs/core";
import { useParams, useSearchParams } from "react-router";

import { ApiError } from "../api/client";
import { Failed } from "../api/Failed";
import "../health/health.css";
import { ExploreDatasetButton } from "../resources/lineageLinks";
import { MASTER } from "../resources/useDataset";
import { TopBar } from "../shell/TopBar";
import { Waiting } from "../table/Notice";
import { openDialog } from "../ui/dialogs";
import { ActionList } from "./actions/ActionList";
import { useType } from "./api";
import { History } from "./History";
import { LinkDialog } from "./LinkDialog";
import { ObjectBrowser } from "./ObjectBrowser";
import { ObjectPanel } from "./ObjectPanel";
import "./objects.css";
import { EditTypeDialog } from "./TypeDialog";
import { Datasets, Problem } from "./Writeback";

const TABS = { objects: "Objects", edits: "Edits", actions: "Actions" };

export function TypePage() {
  const id = useParams().id!;
  const [search, setSearch] = useSearchParams();
  const { data: type, error, refetch } = useType(id);
  if (!type || error instanceof ApiError) {
    return (
      <div className="tabbed-page">
        <TopBar title="Object type" />
        {error ? <Failed error={error} retry={refetch} /> : <Waiting retry={refetch} />}
      </div>
    );
  }
  const tabs = Object.entries(TABS).filter(([tab]) => type.store.backing || tab !== "objects");
  const [tab] = tabs.find(([tab]) => tab === search.get("tab")) ?? tabs[0];
  const define = () => openDialog(<EditTypeDialog type={type} />);
  const key = search.get("key");
  const isEditor = type.role !== "viewer";
  return (
    <div className="tabbed-page" key={id}>
      <TopBar resourceId={id}>
        {isEditor && (
          <>
            <Button variant="minimal" icon="properties" text="Definition" onClick={define} />
            <Button
              variant="minimal"
              icon="link"
              text="Define a link type"
              onClick={() => openDialog(<LinkDialog from={id} />)}
            />
          </>
        )}
        <ExploreDatasetButton id={id} branch={MASTER} />
      </TopBar>
      <div className="tabbed-bar row">
        <Tabs id="type" animate={false} selectedTabId={tab} onChange={(to) => setSearch({ tab: String(to) })}>
          {tabs.map(([id, title]) => (
            <Tab key={id} id={id} title={title} />
          ))}
        </Tabs>
        <span className="grow" />
        <Datasets store={type.store} canBuild={isEditor} />
      </div>
      <Problem store={type.store}>
        {isEditor && <Button size="small" text="Choose another dataset…" onClick={define} />}
      </Problem>
      {tab === "objects" ? (
        <div className="objects-split">
          <ObjectBrowser key={type.version} type={type} opened={key} onOpen={(key) => setSearch({ key })} />
          {key !== null && <ObjectPanel key={key} type={type} objectKey={key} onClose={() => setSearch({})} />}
        </div>
      ) : (
        <div className="tabbed-panel">
          <div className="objects-sheet">
            {tab === "edits" ? <History id={id} type={type} /> : <ActionList type={type} />}
          </div>
        </div>
      )}
    </div>
  );
}
