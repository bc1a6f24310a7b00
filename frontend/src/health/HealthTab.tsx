import { Button, Checkbox, NonIdealState } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";

import { api, data } from "../api/client";
import type { Dataset } from "../resources/useDataset";
import { Waiting } from "../table/Notice";
import { openDialog } from "../ui/dialogs";
import { countOf } from "../ui/time";
import { type Definition, useChecks } from "./api";
import { CheckDialog, CHECKS_OF_EXPORT } from "./CheckForm";
import { CheckTable } from "./CheckTable";
import { FormDialog } from "./FormDialog";
import { KINDS, summaryOf } from "./kinds";
import { describeCounts } from "./status";
import { WatchMenu } from "./WatchMenu";

export function HealthTab({ dataset: { id, role, transfer }, branch }: { dataset: Dataset; branch: string }) {
  const list = useChecks({ dataset: id, branch });
  if (!list.data) return <Waiting error={list.error} retry={list.refetch} />;
  const { checks, counts, total } = list.data;
  return (
    <div className="health">
      <div className="list-bar row">
        {total > 0 && <b>{describeCounts(counts)}</b>}
        <Link to="/health">Data Health</Link>
        <span className="grow" />
        <WatchMenu id={id} />
        {role !== "viewer" && (
          <>
            <Button
              icon="lightbulb"
              text="Suggest checks"
              onClick={() => openDialog(<Suggestions id={id} branch={branch} />)}
            />
            <Button
              intent="primary"
              icon="plus"
              text="Add check"
              onClick={() => openDialog(<CheckDialog dataset={id} branch={branch} />)}
            />
          </>
        )}
      </div>
      <CheckTable checks={checks}>
        {total === 0 && (
          <NonIdealState
            icon="pulse"
            iconSize={32}
            title={`No checks on ${branch}`}
            description={
              transfer === "export"
                ? CHECKS_OF_EXPORT
                : "A check tells watchers when the data is late or wrong. A blocking one keeps bad data out."
            }
          />
        )}
      </CheckTable>
    </div>
  );
}

function Suggestions({ id, branch }: { id: string; branch: string }) {
  const found = useQuery({
    queryKey: ["suggested checks", id, branch],
    queryFn: () =>
      data(api.GET("/api/datasets/{id}/suggested-checks", { params: { path: { id }, query: { branch } } })),
    gcTime: 0,
    staleTime: Infinity,
  });
  const [definitions, setChosen] = useState<Definition[]>([]);
  const all = found.data ?? [];
  return (
    <FormDialog
      title="Suggested checks"
      confirmText={`Add ${countOf(definitions.length, "check")}`}
      whyNot={!definitions.length && "Tick the checks to add."}
      onSubmit={() =>
        api.POST("/api/health/checks", { body: { datasets: [id], branches: [branch], definitions, group_id: null } })
      }
    >
      <div className="health-suggestions">
        {!found.data && <Waiting error={found.error} retry={found.refetch} />}
        {found.data?.length === 0 && <span className="muted">There is nothing more to suggest.</span>}
        {all.length > 1 && (
          <Checkbox
            label="All"
            checked={definitions.length === all.length}
            onChange={({ target }) => setChosen(target.checked ? all : [])}
          />
        )}
        {all.map((one, at) => (
          <Checkbox
            key={at}
            className="ellipsis"
            checked={definitions.includes(one)}
            onChange={({ target }) =>
              setChosen(all.filter((other) => (other === one ? target.checked : definitions.includes(other))))
            }
          >
            {KINDS[one.rule.kind].label} <b>{one.rule.column ?? one.rule.columns?.[0]}</b>{" "}
            <span className="muted">{summaryOf(one.rule)}</span>
          </Checkbox>
        ))}
      </div>
    </FormDialog>
  );
}
