import { ProgressBar } from "@blueprintjs/core";

import { StateDot } from "../ui/StateDot";
import { fullTime } from "../ui/time";
import { PackageTable } from "./PackageTable";
import { type BranchEnvironment, INSTALL_STATES } from "./queries";

export function InstallStatus({ environment, change }: Omit<BranchEnvironment, "choice">) {
  const { requested, resolved, locked_at, log } = change?.environment ?? environment;
  const { error } = change ?? environment;
  const state = change ? (error ? "failed" : "installing") : environment.state;
  const title = change ? "New environment" : "Current environment";
  const isReady = state === "ready" && resolved;
  return (
    <section className="environment-status" aria-label="Installation">
      <h4 className="row">
        <span className="grow">{state === "failed" ? "Failed to create environment" : title}</span>
        <span role="status">
          <StateDot {...INSTALL_STATES[state]} />
        </span>
      </h4>
      {change && (
        <p className="muted">
          {error ? "Nothing has changed: the" : "Until it is installed, the"} branch runs on its current environment.
        </p>
      )}
      {state === "new" && <p className="muted">It is installed when you update it, or by the first run.</p>}
      {state === "installing" && <ProgressBar intent="primary" />}
      {state === "failed" && <pre role="alert">{error}</pre>}
      {isReady && locked_at && <p className="muted">These versions were locked on {fullTime(locked_at)}.</p>}
      {isReady ? (
        <PackageTable contents={{ requested, resolved }} />
      ) : (
        log && (
          <div className="environment-log" tabIndex={0}>
            <pre aria-label="Installation log">{log}</pre>
          </div>
        )
      )}
    </section>
  );
}
