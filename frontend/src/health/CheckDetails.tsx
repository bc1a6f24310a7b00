import { Button, HTMLTable, Menu, MenuItem } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";

import { api, data } from "../api/client";
import { Waiting } from "../table/Notice";
import { openDialog } from "../ui/dialogs";
import { GuardedButton } from "../ui/GuardedButton";
import { Popover } from "../ui/Popover";
import { formatCount, fullTime } from "../ui/time";
import { at, type Check, HEALTH, healthUrl, type Result, useChange, useGroups } from "./api";
import { CheckDialog } from "./CheckForm";
import { FormDialog } from "./FormDialog";
import { summaryOf } from "./kinds";
import { STATUSES, StatusLabel } from "./status";

const CHARTED = 60;

export function CheckDetails({ check, onClose }: { check: Check; onClose: () => void }) {
  const results = useQuery({
    queryKey: [HEALTH, "results", check.id, check.latest?.id],
    queryFn: () => data(api.GET("/api/health/checks/{id}/results", at(check.id))),
    staleTime: "static",
  });
  const [chosenId, choose] = useState<number>();
  const chosen = results.data?.find((result) => result.id === chosenId) ?? results.data?.[0];
  return (
    <aside className="health-details health-stack" aria-label="Check">
      <header className="row">
        <h3 className="grow">{check.title}</h3>
        <Button variant="minimal" size="small" icon="cross" aria-label="Close" onClick={onClose} />
      </header>
      <div className="muted">
        <Link to={healthUrl(check)}>{check.dataset_path}</Link> on {check.branch}
        {check.definition && <div className="health-summary">{summaryOf(check.definition.rule)}</div>}
      </div>
      {check.notes && <div>{check.notes}</div>}
      <Actions check={check} />
      {!results.data && <Waiting error={results.error} retry={results.refetch} />}
      {results.data && chosen && (
        <>
          <Trend results={results.data.slice(0, CHARTED).toReversed()} chosen={chosen} onChoose={choose} />
          <Outcome result={chosen} />
          <h4>History</h4>
          <nav aria-label="History">
            {results.data.map((result) => (
              <button
                key={result.id}
                className="row"
                aria-current={result === chosen}
                onClick={() => choose(result.id)}
              >
                <StatusLabel status={result.status} />
                <span className="grow ellipsis">{result.message}</span>
                <time className="muted">{fullTime(result.at)}</time>
              </button>
            ))}
          </nav>
        </>
      )}
    </aside>
  );
}

function Actions({ check }: { check: Check }) {
  const paused = check.status === "paused";
  const barred = !check.can_change && "The branch is protected, so only an owner can change a blocking check.";
  const groups = useGroups().data?.filter((group) => group.can_edit) ?? [];
  const evaluating = useChange(() => api.POST("/api/health/checks/{id}/evaluate", at(check.id)));
  const pausing = useChange(() =>
    api.POST("/api/health/checks/{id}/pause", { ...at(check.id), body: { paused: !paused } }),
  );
  const grouping = useChange((id: string) => {
    const [add, remove] = check.groups.includes(id) ? [[], [check.id]] : [[check.id], []];
    return api.POST("/api/health/groups/{id}/checks", { ...at(id), body: { add, remove } });
  });
  const edit = () => openDialog(<CheckDialog dataset={check.dataset_id} branch={check.branch} check={check} />);
  const remove = () =>
    openDialog(
      <FormDialog
        danger
        title="Remove check"
        confirmText="Remove"
        onSubmit={() => api.DELETE("/api/health/checks/{id}", at(check.id))}
      >
        <span>
          <b>{check.title}</b> and its history will be deleted.
        </span>
      </FormDialog>,
    );
  const menu = (
    <Menu>
      {groups.map(({ id, name }) => (
        <MenuItem
          key={id}
          text={name}
          icon={check.groups.includes(id) ? "small-tick" : "blank"}
          onClick={() => grouping.mutate(id)}
        />
      ))}
    </Menu>
  );
  return (
    <>
      <div className="row">
        {check.can_run && (
          <>
            <GuardedButton
              size="small"
              icon="refresh"
              text="Check now"
              whyNot={
                paused ? "The check is paused." : check.blocks_a_build && "It stays blocked until a build passes."
              }
              onClick={() => evaluating.mutate()}
            />
            <GuardedButton
              size="small"
              icon="edit"
              text="Edit"
              whyNot={barred || (!check.definition && "It names a dataset that you can't view.")}
              onClick={edit}
            />
            <GuardedButton
              size="small"
              icon={paused ? "play" : "pause"}
              text={paused ? "Resume" : "Pause"}
              whyNot={!paused && barred}
              onClick={() => pausing.mutate()}
            />
            <GuardedButton size="small" icon="trash" text="Remove" whyNot={barred} onClick={remove} />
          </>
        )}
        {groups.length > 0 && (
          <Popover animation="minimal" arrow={false} placement="bottom-end" content={menu}>
            <Button size="small" endIcon="caret-down" text="Groups" />
          </Popover>
        )}
      </div>
      {check.can_run && barred && <span className="muted">{barred}</span>}
    </>
  );
}

/** Draws a bar for each result, as high as its value. */
function Trend({ results, chosen, onChoose }: { results: Result[]; chosen: Result; onChoose: (id: number) => void }) {
  const values = results.map((result) => result.value ?? 0);
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  if (results.length < 2) return null;
  return (
    <div className="health-trend" aria-hidden>
      {results.map(({ id, status, message }, at) => (
        <span key={id} title={message} data-chosen={id === chosen.id} onClick={() => onChoose(id)}>
          <i
            style={{
              height: `${15 + (85 * (values[at] - low)) / (high - low || 1)}%`,
              background: STATUSES[status].color,
            }}
          />
        </span>
      ))}
    </div>
  );
}

function Outcome({ result: { status, message, sample, at } }: { result: Result }) {
  return (
    <section className="health-outcome health-stack" aria-label="Result">
      <div className="row">
        <StatusLabel status={status} />
        <span className="muted">{fullTime(at)}</span>
      </div>
      <div>
        {message} {status === "blocked" && "The batch was not written, so readers have the data from before."}
      </div>
      {sample && (
        <div className="health-sample">
          <HTMLTable compact aria-label="Failing rows">
            <thead>
              <tr>
                {["Row", ...sample.columns].map((name, at) => (
                  <th key={at}>{name}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {sample.rows.map((row, at) => (
                <tr key={at}>
                  <td className="muted">{formatCount(sample.numbers[at])}</td>
                  {row.map((cell, column) => (
                    <td key={column} className="ellipsis" title={cell ?? undefined}>
                      {cell ?? <i className="muted">null</i>}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </HTMLTable>
        </div>
      )}
    </section>
  );
}
