import { Button, HTMLSelect, Icon, NonIdealState, Spinner, Tab, Tabs, Tooltip } from "@blueprintjs/core";
import { useState } from "react";
import { Link, useParams, useSearchParams } from "react-router";

import { ApiError } from "../api/client";
import { Failed } from "../api/Failed";
import { isActive } from "../builds/builds";
import { useTransfer } from "../connections/api";
import { ExportDialog } from "../connections/ExportDialog";
import { SyncDialog } from "../connections/SyncDialog";
import { TransferPanel } from "../connections/TransferPanel";
import { HealthTab } from "../health/HealthTab";
import { DatasetObjects } from "../objects/DatasetObjects";
import { KINDS, producerUrl } from "../resources/kinds";
import { ExploreDatasetButton } from "../resources/lineageLinks";
import { type Dataset, FATES, isProtected, MASTER, useDataset } from "../resources/useDataset";
import { TopBar } from "../shell/TopBar";
import { Waiting } from "../table/Notice";
import { openDialog } from "../ui/dialogs";
import { GuardedButton } from "../ui/GuardedButton";
import { formatSize, fullTime, relativeTime } from "../ui/time";
import { UploadDialog } from "../upload/UploadDialog";
import { CompareTab } from "./CompareTab";
import "./dataset.css";
import { DatasetBuild } from "./DatasetBuild";
import { DetailsTab } from "./DetailsTab";
import { DownloadMenu } from "./DownloadMenu";
import { HistoryTab } from "./HistoryTab";
import { ChartTab, PreviewTab, SendsTab } from "./TableTabs";

const TABS = [
  { id: "preview", title: "Preview", Panel: PreviewTab },
  { id: "chart", title: "Chart", Panel: ChartTab },
  { id: "history", title: "History", Panel: HistoryTab },
  { id: "compare", title: "Compare", Panel: CompareTab },
  { id: "health", title: "Health", Panel: HealthTab },
  { id: "details", title: "Details", Panel: DetailsTab },
] as const;
const EXPORT_TABS = [
  { id: "preview", title: "Sends", Panel: SendsTab },
  { id: "health", title: "Health", Panel: HealthTab },
] as const;

export function DatasetPage() {
  const id = useParams().id!;
  const [search, setSearch] = useSearchParams();
  const branch = search.get("branch") ?? MASTER;
  const { data: dataset, error, refetch } = useDataset(id, branch);
  const transfer = useTransfer({ id, transfer: dataset?.transfer ?? null }, branch);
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
  const isExport = dataset.transfer === "export";
  const tabs = isExport ? EXPORT_TABS : TABS;
  const tab = tabs.find((tab) => tab.id === search.get("tab")) ?? tabs[0];
  const branches = [...new Set([...dataset.branches.map(({ name }) => name), branch])];
  return (
    <div className="tabbed-page dataset-page" key={id}>
      <TopBar resourceId={id}>
        <DatasetBuild dataset={dataset} branch={branch} />
        <ExploreDatasetButton id={id} branch={branch} reach={isExport ? "ancestors" : undefined} />
        {dataset.takes_uploads && dataset.role !== "viewer" && <UploadButton dataset={dataset} branch={branch} />}
        {!isExport && branch === MASTER && !!head?.column_count && (
          <Button
            variant="minimal"
            icon="export"
            text="Export…"
            title="Send it to a database or storage"
            onClick={() => openDialog(<ExportDialog dataset={id} />)}
          />
        )}
        {!isExport && head && head.file_count > 0 && <DownloadMenu name={dataset.name} transaction={head} />}
      </TopBar>
      {transfer && <TransferPanel dataset={dataset} transfer={transfer} />}
      <div className="tabbed-bar row">
        <Tabs id="dataset" animate={false} selectedTabId={tab.id} onChange={(to) => setParameter("tab", String(to))}>
          {tabs.map(({ id, title }) => (
            <Tab key={id} id={id} title={title} />
          ))}
        </Tabs>
        <span className="grow" />
        {dataset.takes_uploads && dataset.role !== "viewer" && branch === MASTER && <SyncButton dataset={dataset} />}
        {!isExport && <DatasetObjects dataset={dataset} branch={branch} />}
        {!dataset.transfer && <Producer dataset={dataset} branch={branch} />}
        {!isExport && head && (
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
        ) : transfer?.job && isActive(transfer.job) ? (
          <NonIdealState
            icon={<Spinner size={32} />}
            title={`The first ${isExport ? "send" : "sync"} is under way`}
            description="It goes on if you leave this page."
          />
        ) : isExport ? (
          <NonIdealState icon="export" title="Nothing has been sent yet" description="Each send will be listed here." />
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

/** A sync can take over from uploads, so that what reads the dataset need not change. */
const SyncButton = ({ dataset: { id, name } }: { dataset: Dataset }) => (
  <Button
    variant="minimal"
    size="small"
    icon={KINDS.connection.icon}
    text="Sync from a connection…"
    onClick={() => openDialog(<SyncDialog existing={{ kind: "sync", dataset: id, name, version: 0 }} />)}
  />
);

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
