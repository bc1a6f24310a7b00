import { type IconName, NonIdealState } from "@blueprintjs/core";
import type { ReactNode } from "react";
import { useSearchParams } from "react-router";

import type { ListingQuery } from "../../resources/useListing";
import { Page } from "../../shell/Page";
import { Browser } from "../browser/Browser";
import { NewProjectButton } from "../browser/NewMenu";

interface Props {
  title: string;
  query: ListingQuery;
  icon: IconName;
  hint: string;
  children?: ReactNode;
}

const PlacePage = ({ title, query, icon, hint, children }: Props) => (
  <Page title={title}>
    <Browser key={query.search} heading={title} query={query} empty={<NonIdealState icon={icon} description={hint} />}>
      {children}
    </Browser>
  </Page>
);

export const ProjectsPage = () => (
  <PlacePage
    title="Projects"
    query={{ place: "projects" }}
    icon="projects"
    hint="A project holds a team's data and workbooks."
  >
    <NewProjectButton />
  </PlacePage>
);

export const SharedPage = () => (
  <PlacePage
    title="Shared with me"
    query={{ place: "shared" }}
    icon="people"
    hint="Files and folders that others share with you appear here."
  />
);

export const RecentPage = () => (
  <PlacePage
    title="Recent"
    query={{ place: "recent", order: "-time" }}
    icon="history"
    hint="What you open appears here."
  />
);

export const TrashPage = () => (
  <PlacePage title="Trash" query={{ place: "trash", order: "-time" }} icon="trash" hint="The trash is empty." />
);

export function SearchPage() {
  const search = useSearchParams()[0].get("q") ?? "";
  return <PlacePage title="Search" query={{ place: "all", search }} icon="search" hint="There are no files yet." />;
}
