import { Button, Tab, Tabs } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";
import { type ComponentType, useState } from "react";

import { api, ApiError } from "../../api/client";
import { live } from "../../api/liveQuery";
import { BuildTimeline } from "../../builds/BuildTimeline";
import { CodeEditor, type Language } from "../../code/CodeEditor";
import { TransferCode } from "../../connections/TransferCode";
import "../../dataset/dataset.css";
import { HistoryTab } from "../../dataset/HistoryTab";
import { PreviewTab } from "../../dataset/TableTabs";
import { JobSummary } from "../../jobs/JobSummary";
import { type TabProps, useDataset } from "../../resources/useDataset";
import { Notice, Waiting } from "../../table/Notice";
import { useRemembered } from "../../ui/remembered";
import { Splitter } from "../../ui/Splitter";
import { LINEAGE, useFocused, useLineage } from "../state/explorer";
import { branchesOf, type LineageNode } from "../state/view";

type Props = { node: LineageNode };

const TABS: { id: string; title: string; kind: string; Panel: ComponentType<Props> }[] = [
  {
    id: "preview",
    title: "Preview",
    kind: "dataset",
    Panel: ({ node }) => <WithData node={node} Panel={PreviewTab} />,
  },
  {
    id: "history",
    title: "History",
    kind: "dataset",
    Panel: ({ node }) => <WithData node={node} Panel={HistoryTab} />,
  },
  { id: "code", title: "Code", kind: "dataset", Panel: CodeTab },
  { id: "job", title: "Last job", kind: "dataset", Panel: JobTab },
  { id: "timeline", title: "Build timeline", kind: "dataset", Panel: TimelineTab },
];

export function BottomTabs() {
  const node = useFocused();
  const [height, setHeight] = useRemembered("lineage bottom height", 300);
  const [chosen, choose] = useRemembered("lineage tab", "preview");
  const [isOpen, setOpen] = useRemembered("lineage bottom open", true);
  const tabs = TABS.filter((tab) => tab.kind === node?.kind);
  const tab = tabs.find(({ id }) => id === chosen) ?? tabs[0];
  // Once the panel has appeared it stays, or the graph would jump under the pointer as the selection changes.
  const [wasShown, setShown] = useState(false);
  if (tab && !wasShown) setShown(true);
  if (!wasShown) return null;
  return (
    <>
      {isOpen && <Splitter label="Bottom panel height" pane="bottom" size={height} onResize={setHeight} min={140} />}
      <section className="lineage-bottom" style={{ height: isOpen ? height : undefined }} aria-label="Selected node">
        <div className="tabbed-bar row">
          <b className="ellipsis">{node?.name}</b>
          <Tabs
            id="lineage"
            animate={false}
            selectedTabId={isOpen && tab ? tab.id : ""}
            onChange={(to) => {
              choose(String(to));
              setOpen(true);
            }}
          >
            {tabs.map(({ id, title }) => (
              <Tab key={id} id={id} title={title} />
            ))}
          </Tabs>
          <span className="grow" />
          <Button
            variant="minimal"
            size="small"
            icon={isOpen ? "chevron-down" : "chevron-up"}
            aria-label={isOpen ? "Collapse the panel" : "Open the panel"}
            onClick={() => setOpen(!isOpen)}
          />
        </div>
        {isOpen && (
          <div className="tabbed-panel" role="tabpanel" aria-label={tab?.title} key={node?.id}>
            {node && tab ? <tab.Panel node={node} /> : <NoneFocused />}
          </div>
        )}
      </section>
    </>
  );
}

function NoneFocused() {
  const build = useLineage((state) => state.build);
  return build === null ? <Notice>Select one dataset to see its data and code.</Notice> : <BuildTimeline id={build} />;
}

function WithData({ node, Panel }: Props & { Panel: ComponentType<TabProps> }) {
  const own = useLineage((state) => state.view.branch);
  const branch = node.data?.branch ?? own;
  const { data: dataset, error, refetch } = useDataset(node.id, branch);
  if (!dataset) return <Waiting error={error} retry={refetch} />;
  if (!dataset.head) return <Notice>It has no data on these branches.</Notice>;
  return <Panel dataset={dataset} branch={branch} head={dataset.head} />;
}

const NO_JOB = <Notice>No job that you can view has run it on this branch.</Notice>;

function JobTab({ node: { job } }: Props) {
  return job ? <JobSummary key={job.id} id={job.id} /> : NO_JOB;
}

function TimelineTab({ node: { job } }: Props) {
  return job ? <BuildTimeline id={job.build} /> : NO_JOB;
}

function CodeTab({ node: { id, producer, is_export = false } }: Props) {
  const body = branchesOf(useLineage((state) => state.view));
  const code = useQuery({
    queryKey: [LINEAGE, "code", id, body],
    queryFn: live(() => api.POST("/api/lineage/datasets/{id}/code", { params: { path: { id } }, body })),
  });
  if (code.error instanceof ApiError) return <Notice>{code.error.message}</Notice>;
  if (!code.data) return <Waiting error={code.error} retry={code.refetch} />;
  const { steps, branch } = code.data;
  if (producer?.kind === "connection") return <TransferCode id={id} isExport={is_export} />;
  if (!steps.length)
    return <Notice>No code makes it. A build lays the edits of its type over the backing dataset.</Notice>;
  const globals = new Map(steps.filter((step) => step.global_code).map((step) => [step.language, step.global_code]));
  const sources = [
    ...steps
      .toReversed()
      .map((step, at) => ({ ...step, note: at ? "not saved, so it runs in the same job" : `on ${branch}` })),
    ...[...globals].map(([language, code]) => ({ name: "Global code", language, code, note: language })),
  ];
  return sources.map(({ name, note, language, code }, at) => (
    <details key={at} className="lineage-code" open={!at}>
      <summary>
        {name} <span className="muted">{note}</span>
      </summary>
      <CodeEditor
        value={code}
        language={(language === "table" ? "text" : language) as Language}
        label={`Code of ${name}`}
        readOnly
      />
    </details>
  ));
}
