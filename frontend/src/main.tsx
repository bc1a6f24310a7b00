import "normalize.css";
import "@blueprintjs/core/lib/css/blueprint.css";
import "@blueprintjs/select/lib/css/blueprint-select.css";
import "./theme.css";

import { BlueprintProvider, FocusStyleManager } from "@blueprintjs/core";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { RouterProvider } from "react-router/dom";

import { queryClient } from "./api/client";
import { connect } from "./api/live";
import { watchGestures } from "./api/sending";
import { router } from "./app/routes";

FocusStyleManager.onlyShowFocusOnTabs();
watchGestures();
connect();

createRoot(document.getElementById("root")!).render(
  <QueryClientProvider client={queryClient}>
    <BlueprintProvider>
      <RouterProvider router={router} />
    </BlueprintProvider>
  </QueryClientProvider>,
);
