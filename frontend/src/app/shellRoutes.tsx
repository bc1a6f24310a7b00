import "../shell/shell.css";

import { Button, NonIdealState } from "@blueprintjs/core";
import { Suspense, useEffect } from "react";
import { Link, Outlet, type RouteObject, useLocation, useRouteError } from "react-router";

import { AccountPage } from "../account/AccountPage";
import { useMe } from "../api/me";
import { FolderPage } from "../files/pages/FolderPage";
import { HomePage } from "../files/pages/HomePage";
import { ProjectsPage, RecentPage, SearchPage, SharedPage, TrashPage } from "../files/pages/ListingPages";
import { Page } from "../shell/Page";
import { closeDialog, CurrentDialog } from "../ui/dialogs";
import { errorMessage } from "../ui/toast";

export const shellRoutes = (screens: RouteObject[]): RouteObject[] => [
  {
    element: (
      <Suspense>
        <Shell />
      </Suspense>
    ),
    ErrorBoundary: Crashed,
    HydrateFallback: () => null,
    children: [
      { index: true, Component: HomePage },
      { path: "folders/:id", Component: FolderPage },
      { path: "projects", Component: ProjectsPage },
      { path: "shared", Component: SharedPage },
      { path: "recent", Component: RecentPage },
      { path: "trash", Component: TrashPage },
      { path: "search", Component: SearchPage },
      { path: "account", Component: AccountPage },
      ...screens,
      { path: "*", Component: NoSuchPage },
    ],
  },
];

function Shell() {
  useMe();
  const { pathname } = useLocation();
  useEffect(() => closeDialog(), [pathname]);
  useEffect(() => {
    // A file dropped beside a target would replace the app.
    const refuse = (event: DragEvent) => {
      if (event.defaultPrevented || !event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.dataTransfer.dropEffect = "none";
    };
    addEventListener("dragover", refuse);
    return () => removeEventListener("dragover", refuse);
  }, []);
  return (
    <>
      <Outlet />
      <CurrentDialog />
    </>
  );
}

function Crashed() {
  return (
    <NonIdealState
      icon="error"
      title="This page failed"
      description={errorMessage(useRouteError())}
      action={<Button intent="primary" text="Reload" onClick={() => location.reload()} />}
    />
  );
}

const NoSuchPage = () => (
  <Page title="Not found">
    <NonIdealState icon="search" title="There is no such page" action={<Link to="/">Go home</Link>} />
  </Page>
);
