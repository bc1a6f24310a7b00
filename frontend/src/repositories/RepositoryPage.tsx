import { Button, HTMLSelect, NonIdealState, Tab, Tabs } from "@blueprintjs/core";
import { useNavigate, useParams, useSearchParams } from "react-router";

import { ApiError } from "../api/client";
import { Failed } from "../api/Failed";
import { canEdit, type Resource, useResource } from "../resources/useResource";
import { TopBar } from "../shell/TopBar";
import { Waiting } from "../table/Notice";
import { openDialog } from "../ui/dialogs";
import "../ui/list.css";
import { type RepositoryView, useRepository } from "./api";
import { Branches } from "./Branches";
import { CloneDialog } from "./CloneDialog";
import { Commits } from "./CommitList";
import { CommitView } from "./CommitView";
import { Files } from "./Files";
import { branchesUrl, commitsUrl, repositoryUrl, reviewUrl, shortId } from "./links";
import "./repositories.css";
import { Review } from "./Review";

const TABS = [
  { id: "files", title: "Files", url: repositoryUrl, Panel: Files },
  { id: "commits", title: "Commits", url: commitsUrl, Panel: Commits },
  { id: "branches", title: "Branches", url: branchesUrl, Panel: Branches },
  { id: "review", title: "Review", url: reviewUrl, Panel: Review },
];

export function RepositoryPage() {
  const { data: resource, error, refetch } = useResource(useParams().id);
  if (error instanceof ApiError || !resource) return <Unopened error={error} retry={refetch} />;
  return <Repository key={resource.id} resource={resource} />;
}

const Unopened = ({ error, retry }: { error: Error | null; retry: () => unknown }) => (
  <div className="repository">
    <TopBar title="Code repository" />
    {error ? <Failed error={error} retry={retry} /> : <Waiting retry={retry} />}
  </div>
);

function Repository({ resource }: { resource: Resource }) {
  const { id } = resource;
  const { view, commit } = useParams();
  const navigate = useNavigate();
  const [search] = useSearchParams();
  const { data: repository, error, refetch } = useRepository(id);
  if (error instanceof ApiError || !repository) return <Unopened error={error} retry={refetch} />;

  const { branches } = repository;
  const defaultBranch = repository.default_branch ?? "";
  const at = search.get("at") ?? defaultBranch;
  const branch = branches.find(({ name }) => name === at);
  const opened: RepositoryView = {
    id,
    branches,
    defaultBranch,
    mayEdit: canEdit(resource),
    at,
    tip: branch?.tip.id ?? at,
  };
  const tab = TABS.find((tab) => tab.id === view) ?? TABS[0];
  const unlisted = branch ? [] : [{ value: at, label: /^[\da-f]{40}$/.test(at) ? shortId(at) : at }];
  const clone = () => openDialog(<CloneDialog resource={resource} />);
  return (
    <div className="repository">
      <TopBar resourceId={id}>
        <Button variant="minimal" icon="git-repo" text="Clone" onClick={clone} />
      </TopBar>
      {branches.length === 0 ? (
        <NonIdealState icon="git-repo" title="No commits yet" description="Export a workbook to it, or push to it." />
      ) : (
        <>
          <div className="repository-bar row">
            <HTMLSelect
              aria-label="Branch"
              options={[...unlisted, ...branches.map(({ name }) => name)]}
              value={at}
              onChange={(event) => navigate(tab.url(id, event.target.value))}
            />
            <Tabs
              id="repository"
              animate={false}
              selectedTabId={tab.id}
              onChange={(to) => navigate(TABS.find((tab) => tab.id === to)!.url(id, at))}
            >
              {TABS.map(({ id, title }) => (
                <Tab key={id} id={id} title={title} disabled={id === "review" && (!branch || at === defaultBranch)} />
              ))}
            </Tabs>
          </div>
          <div className="list-scroll" role="tabpanel" aria-label={tab.title} key={`${tab.id} ${at} ${commit}`}>
            {commit ? <CommitView opened={opened} commitId={commit} /> : <tab.Panel opened={opened} />}
          </div>
        </>
      )}
    </div>
  );
}
