import { Button, NonIdealState } from "@blueprintjs/core";

import { errorMessage } from "../ui/toast";
import { ApiError } from "./client";

/** Shows the error in place of the data of a query that failed. */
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
