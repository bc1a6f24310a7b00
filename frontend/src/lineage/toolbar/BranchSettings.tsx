import { Button, Callout, FormGroup, InputGroup } from "@blueprintjs/core";
import { useId, useState } from "react";

import { MASTER } from "../../resources/useDataset";
import { GuardedButton } from "../../ui/GuardedButton";
import { Popover } from "../../ui/Popover";
import { useExplorer, useLineage } from "../state/explorer";

const MAX_FALLBACKS = 20;

const noSuchBranch = (names: string[]) => `No dataset on this graph has a branch named ${names.join(" or ")}.`;

/** A build may start a branch, so a name that nothing has is questioned and not refused. */
function useUnknownBranches(names: string[]) {
  const known = useLineage((state) => state.graph.branches);
  return known.length ? names.filter((name) => name && name !== MASTER && !known.includes(name)) : [];
}

export function BranchSettings() {
  const { branch, fallbacks } = useLineage((state) => state.view);
  const fixed = useLineage((state) => state.readOnly || state.locked);
  const [isOpen, setOpen] = useState(false);
  const unknown = useUnknownBranches([branch, ...fallbacks]);
  const chain = [branch, ...fallbacks].join(" → ");
  return (
    <Popover
      isOpen={isOpen}
      onInteraction={setOpen}
      disabled={fixed}
      content={<Form onDone={() => setOpen(false)} />}
      placement="bottom-end"
      animation="minimal"
      arrow={false}
    >
      <Button
        className="lineage-branches"
        variant="minimal"
        icon={unknown.length ? "warning-sign" : "git-branch"}
        intent={unknown.length ? "warning" : undefined}
        title={unknown.length ? noSuchBranch(unknown) : undefined}
        endIcon={fixed ? undefined : "caret-down"}
        ellipsizeText
        aria-label={`Branches: ${chain}`}
        text={chain}
      />
    </Popover>
  );
}

function Form({ onDone }: { onDone: () => void }) {
  const explorer = useExplorer();
  const known = useLineage((state) => state.graph.branches);
  const [branch, setBranch] = useState(explorer.state.view.branch);
  const [fallbacks, setFallbacks] = useState(explorer.state.view.fallbacks);
  const chosen = { branch: branch.trim(), fallbacks: fallbacks.map((name) => name.trim()).filter(Boolean) };
  const unknown = useUnknownBranches([chosen.branch, ...chosen.fallbacks]);
  const [questioned, setQuestioned] = useState("");
  const isQuestioned = unknown.length > 0 && questioned === noSuchBranch(unknown);
  const list = useId();
  const field = { list, maxLength: 100, autoComplete: "off", fill: true };
  const small = { variant: "minimal", size: "small" } as const;
  const raised = (at: number) => fallbacks.with(at, fallbacks[at - 1]).with(at - 1, fallbacks[at]);
  const suggested = [branch, ...fallbacks].includes(MASTER) ? "" : MASTER;

  return (
    <form
      className="lineage-form"
      aria-label="Branches"
      onSubmit={(event) => {
        event.preventDefault();
        if (unknown.length && !isQuestioned) return setQuestioned(noSuchBranch(unknown));
        void explorer.setBranches(chosen);
        onDone();
      }}
    >
      <datalist id={list}>
        {known.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <FormGroup label="Branch" helperText="Builds write only this branch.">
        <InputGroup {...field} autoFocus aria-label="Branch" value={branch} onValueChange={setBranch} />
      </FormGroup>
      <FormGroup
        label="Fallback branches"
        helperText="Data and code that the branch lacks come from the first of these that has them."
      >
        {fallbacks.map((name, at) => (
          <div key={at} className="row lineage-fallback">
            <InputGroup
              {...field}
              aria-label={`Fallback ${at + 1}`}
              value={name}
              onValueChange={(to) => setFallbacks(fallbacks.with(at, to))}
            />
            <Button
              {...small}
              icon="arrow-up"
              aria-label={`Move ${name} up`}
              disabled={!at}
              onClick={() => setFallbacks(raised(at))}
            />
            <Button
              {...small}
              icon="cross"
              aria-label={`Remove ${name}`}
              onClick={() => setFallbacks(fallbacks.toSpliced(at, 1))}
            />
          </div>
        ))}
        <GuardedButton
          {...small}
          icon="plus"
          text="Add fallback"
          whyNot={fallbacks.length >= MAX_FALLBACKS && `There can be at most ${MAX_FALLBACKS} fallbacks.`}
          onClick={() => setFallbacks([...fallbacks, suggested])}
        />
      </FormGroup>
      {isQuestioned && (
        <Callout compact intent="warning" role="alert">
          {questioned} They have {known.join(", ")}.
        </Callout>
      )}
      <GuardedButton
        fill
        type="submit"
        intent="primary"
        text={isQuestioned ? "Use it anyway" : "Apply"}
        whyNot={!chosen.branch && "Enter a branch."}
      />
    </form>
  );
}
