import { Button, Spinner } from "@blueprintjs/core";
import type { ReactNode } from "react";

import { errorMessage } from "../ui/toast";
import "./table.css";

/** Shows a calm message in the middle of its parent. */
export const Notice = ({ children }: { children: ReactNode }) => <div className="table-notice muted">{children}</div>;

/** Stands in for a query's data with its error, or else with a spinner. */
export function Waiting({ error, retry }: { error?: Error | null; retry: () => unknown }) {
  if (!error) {
    return (
      <Notice>
        <Spinner size={20} aria-label="Loading" />
      </Notice>
    );
  }
  return (
    <Notice>
      <span role="alert">{errorMessage(error)}</span>
      <Button size="small" text="Try again" onClick={() => retry()} />
    </Notice>
  );
}
