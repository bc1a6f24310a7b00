import { Button, NonIdealState } from "@blueprintjs/core";

import { errorMessage } from "../ui/toast";
import { ApiError } from "./client";

/** What to show in place of a query's data when it failed. */
export function Failed({ error, retry }: { error: unknown; retry?: () => unknown }) {
  const missing = error instanceof ApiError && error.status === 404;
  return (
    <NonIdealState
      icon={missing ? "search" : "error"}
      iconSize={32}
      title={missing ? "Not found" : "Something went wrong"}
      description={errorMessage(error)}
      action={retry && !missing ? <Button text="Try again" onClick={() => retry()} /> : undefined}
    />
  );
}
