import { Button, Dialog, DialogBody, DialogFooter, Icon, Spinner } from "@blueprintjs/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, data, type Schemas } from "../api/client";
import { Failed } from "../api/Failed";
import { DatasetPicker } from "../commands/DatasetPicker";
import { closeDialog } from "../ui/dialogs";
import "./exchange.css";

interface Props {
  workbook: string;
  branch: string;
  /** The import gave these inputs a dataset by itself, which may be the wrong one. */
  linked?: Schemas["LinkedInput"][];
}

type Row = Pick<Schemas["Placeholder"], "node" | "name"> & Partial<Schemas["Placeholder"]>;

export const BindInputsDialog = (props: Props) => (
  <Dialog isOpen title="Bind inputs" onClose={closeDialog} className="exchange-dialog">
    <DialogBody>
      <BindInputs {...props} />
    </DialogBody>
    <DialogFooter actions={<Button text="Done" onClick={closeDialog} />} />
  </Dialog>
);

/** Lists the imports that have no dataset yet. A row stays once it is bound, to show what it got. */
export function BindInputs({ workbook, branch, linked = [] }: Props) {
  const params = { path: { id: workbook }, query: { branch } };
  const placeholders = useQuery({
    queryKey: ["placeholders", workbook, branch],
    queryFn: () => data(api.GET("/api/workbooks/{id}/placeholders", { params })),
    gcTime: 0,
    staleTime: Infinity,
  });
  const [bound, setBound] = useState(Object.fromEntries(linked.map(({ node, path }) => [node, path])));
  const [picking, setPicking] = useState<string>();
  const binding = useMutation({
    async mutationFn({ node, dataset }: { node: string; dataset: string; path: string }) {
      const { revision } = await data(api.GET("/api/workbooks/{id}/graph", { params }));
      const edits = [{ op: "update" as const, ids: [node], dataset }];
      await api.POST("/api/workbooks/{id}/edits", { params, body: { edits, based_on: revision } });
    },
    onSuccess: (_, { node, path }) => setBound((known) => ({ ...known, [node]: path })),
  });

  if (placeholders.error) return <Failed error={placeholders.error} retry={placeholders.refetch} />;
  if (!placeholders.data) return <Spinner size={20} />;
  const rows: Row[] = [...placeholders.data, ...linked];
  if (!rows.length) return <p className="muted">Every input has a dataset.</p>;
  return (
    <>
      <p className="muted">An export holds no data. A node that reads an input without a dataset fails when it runs.</p>
      <ul className="exchange-inputs" aria-label="Inputs to bind">
        {rows.map(({ node, name, last_path, suggestion, suggestion_path }) => (
          <li key={node} className="row">
            <Icon icon={bound[node] ? "tick-circle" : "circle"} intent={bound[node] ? "success" : "none"} size={14} />
            <strong className="mono ellipsis">{name}</strong>
            <span className="grow ellipsis muted">
              {bound[node] ?? (last_path ? `Was ${last_path}` : "No dataset")}
            </span>
            {suggestion && !bound[node] && (
              <Button
                size="small"
                ellipsizeText
                text={`Use ${suggestion_path}`}
                onClick={() => binding.mutate({ node, dataset: suggestion, path: suggestion_path! })}
              />
            )}
            <Button
              size="small"
              text="Choose…"
              aria-label={`Choose a dataset for ${name}`}
              onClick={() => setPicking(node)}
            />
          </li>
        ))}
      </ul>
      {picking && (
        <DatasetPicker
          workbook={workbook}
          onClose={() => setPicking(undefined)}
          onPick={([{ id, path }]) => binding.mutate({ node: picking, dataset: id, path })}
        />
      )}
    </>
  );
}
