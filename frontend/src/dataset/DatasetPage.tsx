import { HTMLSelect, Icon, NonIdealState, Tab, Tabs, Tooltip } from "@blueprintjs/core";
import { useState } from "react";
import { Link, useParams, useSearchParams } from "react-router";

import { ApiError } from "../api/client";
import { Failed } from "../api/Failed";
import { HealthTab } from "../health/HealthTab";
import { DatasetObjects } from "../objects/DatasetObjects";
import { producerUrl } from "../resources/kinds";
import { ExploreDatasetButton } from "../resources/lineageLinks";
import { type Dataset, isProtected, MASTER, useDataset } from "../resources/useDataset";
import { TopBar } from "../shell/TopBar";
import { Waiting } from "../table/Notice";
import { GuardedButton } from "../ui/GuardedButton";
import { formatSize, fullTime, relativeTime } from "../ui/time";
import { UploadDialog } from "../upload/UploadDialog";
import { CompareTab } from "./CompareTab";
import "./dataset.css";
import { DatasetBuild } from "./DatasetBuild";
import { DetailsTab } from "./DetailsTab";
import { DownloadMenu } from "./DownloadMenu";
import { HistoryTab } from "./HistoryTab";
import { ChartTab, PreviewTab } from "./TableTabs";

const TABS = [
  { id: "preview", title: "Preview", Panel: PreviewTab },
  { id: "chart", title: "Chart", Panel: ChartTab },
  { id: "history", title: "History", Panel: HistoryTab },
  { id: "compare", title: "Compare", Panel: CompareTab },
  { id: "health", title: "Health", Panel: HealthTab },
  { id: "details", title: "Details", Panel: DetailsTab },
] as const;

export function DatasetPage() {
  const id = useParams().id!;
  const [search, setSearch] = useSearchParams();
  const branch = search.get("branch") ?? MASTER;
  const tab = TABS.find((tab) => tab.id === search.get("tab")) ?? TABS[0];
  const { data: dataset, error, refetch } = useDataset(id, branch);
  const setParameter = (name: string, value: string) => setSearch({ ...Object.fromEntries(search), [name]: value });

  // What was loaded stays through a lost connection, but not through a refusal.
  if (!dataset || error instanceof ApiError) {
    return (
      <div className="tabbed-page">
        {error ? <TopBar title="Dataset" /> : <TopBar resourceId={id} />}
        {error ? <Failed error={error} retry={refetch} /> : <Waiting retry={refetch} />}
      </div>
    );
  }

  const { head } = dataset;
  const branches = [...new Set([...dataset.branches.map(({ name }) => name), branch])];
  return (
    <div className="tabbed-page" key={id}>
      <TopBar resourceId={id}>
        <DatasetBuild dataset={dataset} branch={branch} />
        <ExploreDatasetButton id={id} branch={branch} />
        {dataset.takes_uploads && dataset.role !== "viewer" && <UploadButton dataset={dataset} branch={branch} />}
        {head && head.file_count > 0 && <DownloadMenu name={dataset.name} transaction={head} />}
      </TopBar>
      <div className="tabbed-bar row">
        <Tabs id="dataset" animate={false} selectedTabId={tab.id} onChange={(to) => setParameter("tab", String(to))}>
          {TABS.map(({ id, title }) => (
            <Tab key={id} id={id} title={title} />
          ))}
        </Tabs>
        <span className="grow" />
        <DatasetObjects dataset={dataset} branch={branch} />
        <Producer dataset={dataset} branch={branch} />
        {head && (
          <span className="muted ellipsis" title={fullTime(head.created_at)}>
            {formatSize(head.size)} · written {relativeTime(head.created_at)}
          </span>
        )}
        {isProtected(dataset, branch) && <Icon icon="lock" size={13} className="muted" title="Protected branch" />}
        {branches.length > 1 && (
          <HTMLSelect
            minimal
            aria-label="Branch"
            options={branches}
            value={branch}
            onChange={(event) => setParameter("branch", event.target.value)}
          />
        )}
      </div>
      <div className="tabbed-panel" role="tabpanel" aria-label={tab.title} key={branch}>
        {tab.id === "health" ? (
          <tab.Panel dataset={dataset} branch={branch} />
        ) : head ? (
          <tab.Panel dataset={dataset} branch={branch} head={head} />
        ) : (
          <NonIdealState
            icon="th"
            title={`No data on ${branch}`}
            description={dataset.takes_uploads ? "No file has been uploaded here." : "It has not been built here."}
          />
        )}
      </div>
    </div>
  );
}

const FATES = { hidden: "you can't view", trashed: "is in the trash", deleted: "was deleted" };

function Producer({ dataset: { producer, producer_absence: absence }, branch }: { dataset: Dataset; branch: string }) {
  if (!producer)
    return absence && <span className="muted ellipsis">Made by a workbook or type that {FATES[absence]}</span>;
  const query = { node: producer.key, ...(branch !== MASTER && { branch }) };
  return (
    <span className="muted ellipsis">
      Made by <Link to={producerUrl(producer, query)}>{producer.name}</Link>
    </span>
  );
}

function UploadButton({ dataset, branch }: { dataset: Dataset; branch: string }) {
  const [isOpen, setOpen] = useState(false);
  const locked = isProtected(dataset, branch);
  return (
    <>
      <Tooltip content="Replace the data, or append to it" disabled={locked} compact>
        <GuardedButton
          variant="minimal"
          icon="upload"
          text="Upload"
          whyNot={locked && "This branch is protected."}
          onClick={() => setOpen(true)}
        />
      </Tooltip>
      {isOpen && <UploadDialog dataset={dataset} branch={branch} onClose={() => setOpen(false)} />}
    </>
  );
}
