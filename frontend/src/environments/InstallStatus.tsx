import { ProgressBar } from "@blueprintjs/core";

import { fullTime } from "../ui/time";
import { StateDot } from "../workbook/side/StateDot";
import { PackageTable } from "./PackageTable";
import { type Environment, INSTALL_STATES } from "./queries";

export function InstallStatus({ environment }: { environment: Environment }) {
  const { state, requested, resolved, locked_at, error, log } = environment;
  const isReady = state === "ready" && resolved;
  return (
    <section className="environment-status" aria-label="Installation">
      <h4 className="row">
        <span className="grow">{state === "failed" ? "Failed to create environment" : "Current environment"}</span>
        <span role="status">
          <StateDot {...INSTALL_STATES[state]} />
        </span>
      </h4>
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
