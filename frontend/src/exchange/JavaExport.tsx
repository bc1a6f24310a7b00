import { Callout, FormGroup, HTMLSelect, InputGroup } from "@blueprintjs/core";
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";

import { api, data } from "../api/client";
import { useBranches } from "../branches/branches";
import { repositoryUrl } from "../repositories/links";
import type { RepositoryChoice } from "../repositories/RepositoryPicker";
import { Refusal } from "../ui/Refusal";
import { countOf } from "../ui/time";
import { CodeExportDialog, type ExportProps, FromAllRows, RepositoryField } from "./CodeExportDialog";

const MOST_LISTED = 1000;

export function JavaExport({ workbook, branch }: ExportProps) {
  const { branches } = useBranches(workbook);
  const [source, setSource] = useState(branch);
  const [repository, setRepository] = useState<RepositoryChoice | null>(null);
  const [base, setBase] = useState<string>();
  const [name, setName] = useState("");
  const params = { path: { id: workbook }, query: { branch: source } };
  const todos = useQuery({
    queryKey: ["java-export", workbook, source],
    queryFn: () => data(api.GET("/api/workbooks/{id}/java-export", { params })),
    gcTime: 0,
  });
  const planning = useQuery({
    queryKey: ["java-export-plan", repository?.id, base],
    queryFn: () =>
      data(
        api.GET("/api/repositories/{id}/java-export-plan", {
          params: { path: { id: repository!.id }, query: { base } },
        }),
      ),
    enabled: !!repository,
    placeholderData: keepPreviousData,
    gcTime: 0,
    // The user agrees to what was shown, so it must not change unnoticed.
    staleTime: Infinity,
  });
  const plan = planning.data;
  const target = name.trim() || plan?.landing.base;
  const isTaken = !!plan?.branches.includes(name.trim());
  const exporting = useMutation({
    mutationFn() {
      const body = { repository: repository!.id, landing: { ...plan!.landing, branch: target! } };
      return data(api.POST("/api/workbooks/{id}/java-export", { params, body }));
    },
    onError: () => void planning.refetch(),
    meta: { showsItsOwnError: true },
  });
  const replaces = !!plan?.landing.tip && !name.trim();

  function choose(choice: RepositoryChoice) {
    setRepository(choice);
    setBase(undefined);
    exporting.reset();
  }

  return (
    <CodeExportDialog
      title="Export code"
      exporting={exporting}
      submit={{
        text: replaces ? "Replace all files" : "Export",
        intent: replaces ? "danger" : "primary",
        whyNot:
          (!repository && "Choose a repository.") ||
          (isTaken && "The repository already has that branch.") ||
          ((!plan || planning.isFetching || !todos.data) && "What it would replace is not known yet."),
      }}
      next={{ text: "Open repository", url: (made) => repositoryUrl(repository!.id, made) }}
    >
      <p>
        Writes the workbook as a Spark project in Java. The export is one-way: changes to the code do not come back to
        the workbook.
      </p>
      <FromAllRows />
      <RepositoryField workbook={workbook} value={repository} onChange={choose} />
      <div className="export-fields">
        <FormGroup label="Source branch" labelInfo="(workbook)" labelFor="export-source">
          <HTMLSelect
            id="export-source"
            fill
            options={branches.length ? branches.map((each) => each.name) : [source]}
            value={source}
            onChange={(event) => setSource(event.target.value)}
          />
        </FormGroup>
        <FormGroup label={name.trim() ? "Start from" : "Target branch"} labelFor="export-base">
          <HTMLSelect
            id="export-base"
            fill
            disabled={!plan?.branches.length}
            options={plan?.landing.tip ? plan.branches : [plan?.landing.base ?? ""]}
            value={base ?? plan?.landing.base ?? ""}
            onChange={(event) => setBase(event.target.value)}
          />
        </FormGroup>
        <FormGroup
          label="New target branch"
          labelInfo="(optional)"
          labelFor="export-branch"
          intent={isTaken ? "danger" : "none"}
          helperText={isTaken && "The repository has this branch already."}
        >
          <InputGroup id="export-branch" autoComplete="off" value={name} onValueChange={setName} />
        </FormGroup>
      </div>
      <Refusal error={planning.error ?? todos.error} />
      {plan?.landing.tip && (
        <>
          <Callout compact intent={replaces ? "warning" : "none"}>
            One new commit replaces all files on <code>{target}</code>. They stay in its history, and no other branch
            changes.
          </Callout>
          <Listed title="Will be deleted" unit="file" items={plan.deleted} />
          <Listed title="Will be overwritten" unit="file" items={plan.replaced} />
        </>
      )}
      <Listed
        title="Will be TODO methods"
        unit="node"
        items={Object.entries(todos.data ?? {}).map(([node, reason]) => (
          <>
            {node} <span className="muted">{reason}</span>
          </>
        ))}
      >
        Each carries its source and throws. Outputs that don’t depend on one still run.
      </Listed>
    </CodeExportDialog>
  );
}

interface ListedProps {
  title: string;
  unit: string;
  items: ReactNode[];
  children?: ReactNode;
}

const Listed = ({ title, unit, items, children }: ListedProps) =>
  items.length > 0 && (
    <>
      <h3>
        {title}: {countOf(items.length, unit)}
      </h3>
      {children && <p className="muted">{children}</p>}
      <ul className="exchange-notes export-list" aria-label={title}>
        {items.slice(0, MOST_LISTED).map((item, index) => (
          <li key={index}>{item}</li>
        ))}
        {items.length > MOST_LISTED && (
          <li className="muted">and {countOf(items.length - MOST_LISTED, `more ${unit}`)}</li>
        )}
      </ul>
    </>
  );
