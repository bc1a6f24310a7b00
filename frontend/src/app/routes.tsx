import { createBrowserRouter } from "react-router";

import { shellRoutes } from "./shellRoutes";

export const router = createBrowserRouter(
  shellRoutes([
    {
      path: "workbooks/:id",
      lazy: async () => ({ Component: (await import("../workbook/WorkbookPage")).WorkbookPage }),
    },
    {
      path: "templates/:id",
      lazy: async () => ({ Component: (await import("../templates/TemplatePage")).TemplatePage }),
    },
    { path: "merges/:id", lazy: async () => ({ Component: (await import("../branches/MergePage")).MergePage }) },
    { path: "datasets/:id", lazy: async () => ({ Component: (await import("../dataset/DatasetPage")).DatasetPage }) },
    {
      path: "connections/:id",
      lazy: async () => ({ Component: (await import("../connections/ConnectionPage")).ConnectionPage }),
    },
    ...["health", "health/groups/:id"].map((path) => ({
      path,
      lazy: async () => ({ Component: (await import("../health/HealthPage")).HealthPage }),
    })),
    { path: "lineage", lazy: async () => ({ Component: (await import("../lineage/LineagePage")).LineagePage }) },
    {
      path: "graphs/:id",
      lazy: async () => ({ Component: (await import("../lineage/SavedGraphPage")).SavedGraphPage }),
    },
    {
      path: "schedules/:id?",
      lazy: async () => ({ Component: (await import("../schedules/SchedulesPage")).SchedulesPage }),
    },
    { path: "objects", lazy: async () => ({ Component: (await import("../objects/ObjectsPage")).ObjectsPage }) },
    { path: "object-types/:id", lazy: async () => ({ Component: (await import("../objects/TypePage")).TypePage }) },
    { path: "link-types/:id", lazy: async () => ({ Component: (await import("../objects/LinkPage")).LinkPage }) },
    {
      path: "repositories/:id/:view?/:commit?",
      lazy: async () => ({ Component: (await import("../repositories/RepositoryPage")).RepositoryPage }),
    },
    { path: "builds", lazy: async () => ({ Component: (await import("../builds/BuildsPage")).BuildsPage }) },
    { path: "builds/:id", lazy: async () => ({ Component: (await import("../builds/BuildPage")).BuildPage }) },
  ]),
);
