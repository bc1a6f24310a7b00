import { Alert, Button, Menu, MenuDivider, MenuItem } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { api } from "../../api/client";
import { ConfigureEnvironment } from "../../environments/ConfigureEnvironment";
import { INSTALL_STATES, useEnvironment } from "../../environments/queries";
import { GuardedItem } from "../../ui/GuardedButton";
import { Popover } from "../../ui/Popover";
import { StateDot } from "../../ui/StateDot";
import { countOf, fullTime } from "../../ui/time";
import { errorMessage } from "../../ui/toast";
import { useSession, useWorkbook } from "../../workbook-state/context";
import { describeEnvironment, stoppedByRestart, useQueue } from "../../workbook-state/queue";
import "./menus.css";
import { SessionHistory } from "./SessionHistory";

const CHANGE_STATES = {
  installing: { word: "Updating", tone: "warning" },
  failed: { word: "Update failed", tone: "danger" },
};

export function EnvironmentMenu() {
  const session = useSession();
  const cannotRun = useWorkbook((state) => state.info?.cannot_run);
  const { data, error, refetch } = useQueue();
  const queue = error ? undefined : data;
  const [dialog, setDialog] = useState<"restart" | "history" | "configure">();
  const close = () => setDialog(undefined);
  const restart = useMutation({
    mutationFn: () => api.POST("/api/workbooks/{id}/module/restart", { params: session.params }),
  });
  const module = queue?.module;
  const chosen = useEnvironment().data;
  const install = chosen?.environment.state;
  const state = install === "installing" || install === "failed" ? INSTALL_STATES[install] : describeEnvironment(queue);
  const stopped = stoppedByRestart(queue);

  async function restartOrAsk() {
    // A job may have started since this tab last heard.
    if (stoppedByRestart((await refetch()).data).length) setDialog("restart");
    else restart.mutate();
  }

  const menu = (
    <Menu className="side-menu">
      <MenuDivider title="Your Spark module in this project" />
      {module ? (
        <li className="side-menu-note">
          <dl className="module-facts">
            <dt>State</dt>
            <dd>
              <StateDot {...state} />
            </dd>
            <dt>Module ID</dt>
            <dd className="mono">{module.id}</dd>
            <dt>Environment</dt>
            <dd>{module.environment}</dd>
            <dt>Since</dt>
            <dd>{fullTime(module.claimed_at ?? module.created_at)}</dd>
          </dl>
        </li>
      ) : (
        <li className="side-menu-note">
          {error ? errorMessage(error) : (cannotRun ?? "None is running. The next run starts one.")}
        </li>
      )}
      <MenuDivider />
      <MenuItem icon="cog" text="Configure environment" onClick={() => setDialog("configure")} />
      <GuardedItem
        icon={module ? "refresh" : "power"}
        text={module ? "Restart" : "Start"}
        whyNot={cannotRun}
        onClick={restartOrAsk}
      />
      <MenuItem icon="history" text="View session history" onClick={() => setDialog("history")} />
    </Menu>
  );
  return (
    <>
      <Popover content={menu} placement="bottom-start" animation="minimal" arrow={false}>
        <Button variant="minimal" endIcon="caret-down" className="environment-button">
          Environment {queue && <StateDot {...state} />}
          {chosen?.change && (
            <>
              {" "}
              <StateDot {...CHANGE_STATES[chosen.change.error ? "failed" : "installing"]} />
            </>
          )}
        </Button>
      </Popover>
      <Alert
        isOpen={dialog === "restart"}
        intent="danger"
        icon="refresh"
        confirmButtonText="Restart"
        cancelButtonText="Cancel"
        canEscapeKeyCancel
        onConfirm={() => restart.mutate()}
        onClose={close}
      >
        <p>A restart stops {countOf(stopped.length, "running job")}:</p>
        <ul>
          {stopped.map(({ job, workbook }) => (
            <li key={job.id}>
              <strong>{job.name}</strong> in{" "}
              {job.source === session.id ? "this workbook" : `another workbook, ${workbook}`}
              {job.branch !== session.branch && `, on ${job.branch}`}
            </li>
          ))}
        </ul>
        <p>
          It clears your consoles' variables in this project. Waiting jobs move to the new module, and saved datasets
          stay as they are.
        </p>
      </Alert>
      {dialog === "configure" && <ConfigureEnvironment onClose={close} />}
      {dialog === "history" && <SessionHistory onClose={close} />}
    </>
  );
}
