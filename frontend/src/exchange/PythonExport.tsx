import { Button, Checkbox, FormGroup, Icon, InputGroup, Spinner, Tag } from "@blueprintjs/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, data, type Schemas } from "../api/client";
import { Failed } from "../api/Failed";
import { NODE_KINDS, traitsOf } from "../nodes/kinds";
import { reviewUrl } from "../repositories/links";
import type { RepositoryChoice } from "../repositories/RepositoryPicker";
import { CodeExportDialog, type ExportProps, FromAllRows, RepositoryField } from "./CodeExportDialog";
import { toggled } from "./nodeSelection";

export function PythonExport({ workbook, branch }: ExportProps) {
  const params = { path: { id: workbook }, query: { branch } };
  const nodes = useQuery({
    queryKey: ["python-export", workbook, branch],
    queryFn: () => data(api.GET("/api/workbooks/{id}/python-export", { params })),
    gcTime: 0,
    staleTime: Infinity,
  });
  const [repository, setRepository] = useState<RepositoryChoice | null>(null);
  const [name, setName] = useState("");
  const [picked, setPicked] = useState<Set<string>>();
  const possible = nodes.data?.filter((node) => !node.obstacle) ?? [];
  const chosen = picked ?? new Set(possible.map((node) => node.id));
  const going = possible.filter((node) => chosen.has(node.id) && !traitsOf(node).isImport);
  const exporting = useMutation({
    mutationFn() {
      const body = { repository: repository!.id, nodes: [...chosen], to_branch: name.trim() || null };
      return data(api.POST("/api/workbooks/{id}/python-export", { params, body }));
    },
    meta: { showsItsOwnError: true },
  });

  return (
    <CodeExportDialog
      title="Export to Code Repository"
      exporting={exporting}
      submit={{
        text: "Export",
        intent: "primary",
        whyNot: (!repository && "Choose a repository.") || (!going.length && "Choose a node that has code."),
      }}
      next={{ text: "Review and merge", url: (made) => reviewUrl(repository!.id, made) }}
    >
      <p>
        Writes a PySpark project to a new branch, for you to review and merge. It runs without Flintbook, and changes to
        it do not come back to the workbook.
      </p>
      <FromAllRows>
        {" "}
        <code>previous_output()</code> gives <code>None</code>.
      </FromAllRows>
      <RepositoryField workbook={workbook} value={repository} onChange={setRepository} />
      <FormGroup label="New branch" labelFor="export-branch">
        <InputGroup
          id="export-branch"
          autoComplete="off"
          placeholder="Named after the workbook"
          value={name}
          onValueChange={setName}
        />
      </FormGroup>
      <div className="row export-heading">
        <h3 className="grow">Nodes</h3>
        <Button variant="minimal" size="small" text="All" onClick={() => setPicked(undefined)} />
        <Button variant="minimal" size="small" text="None" onClick={() => setPicked(new Set())} />
      </div>
      {nodes.error && <Failed error={nodes.error} retry={nodes.refetch} />}
      {nodes.isPending && <Spinner size={20} />}
      {nodes.data && (
        <ul className="exchange-inputs export-nodes" aria-label="Nodes to export">
          {nodes.data.map((node) => (
            <NodeRow
              key={node.id}
              node={node}
              isChosen={chosen.has(node.id)}
              onToggle={() => setPicked(toggled(nodes.data, chosen, node.id))}
            />
          ))}
        </ul>
      )}
      {going.length > 0 && !going.some((node) => node.saved) && (
        <p className="muted">None of these is saved as a dataset, so the project will write no output.</p>
      )}
    </CodeExportDialog>
  );
}

interface RowProps {
  node: Schemas["ExportableNode"];
  isChosen: boolean;
  onToggle: () => void;
}

const NodeRow = ({ node, isChosen, onToggle }: RowProps) => (
  <li className="row">
    <Checkbox checked={isChosen} disabled={!!node.obstacle} onChange={onToggle} aria-label={node.name}>
      <Icon icon={NODE_KINDS[node.kind].icon} size={14} /> <span className="mono">{node.name}</span>
    </Checkbox>
    <span className="grow muted">{node.obstacle ?? node.note}</span>
    {!node.obstacle && (node.saved || traitsOf(node).isImport) && <Tag minimal>{node.saved ? "Output" : "Input"}</Tag>}
  </li>
);
