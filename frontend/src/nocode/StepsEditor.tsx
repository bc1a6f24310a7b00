import { Button, Icon, Menu } from "@blueprintjs/core";
import { type ReactNode, useEffect, useState } from "react";

import type { Schemas } from "../api/client";
import { CodeEditor } from "../code/CodeEditor";
import { DraftFrame } from "../editor/DraftFrame";
import { useEditors } from "../editor/requests";
import { isBeingEdited } from "../nodes/status";
import { MAX_STEPS, newStep, type Step } from "../nodes/steps/stepList";
import { copyText } from "../ui/copyAndDownload";
import { GuardedButton } from "../ui/GuardedButton";
import { Popover } from "../ui/Popover";
import { countOf } from "../ui/time";
import { errorMessage, showToast } from "../ui/toast";
import { useSession, useWorkbook } from "../workbook-state/context";
import { newId, type Node } from "../workbook-state/types";
import { InputField } from "./forms/fields";
import { KindItems } from "./KindItems";
import { StepCard } from "./StepCard";
import "./steps.css";
import { useChecked, useStepList } from "./useStepList";

type Checked = Schemas["CheckedStepList"];

const stepAtLine = (checked: Checked | undefined, line: number) =>
  checked?.steps.findLast(({ id }) => checked.starts[id] <= line)?.id;

/** This is the Logic tab of a no-code node. */
export function StepsEditor({ node }: { node: Node }) {
  const editor = useStepList(node.id);
  const { stepList, readOnly, change, changeSteps } = editor;
  const { checked, error, isBehind } = useChecked(node, stepList);
  const [open, setOpen] = useState<string | null>(null);
  const [showsSql, setShowsSql] = useState(false);
  const failure = useWorkbook((state) => {
    const { job, job_is_old } = state.states[node.id] ?? {};
    return job_is_old || isBeingEdited(state, node.id) || job?.failure?.step !== node.id ? null : job.failure;
  });
  const failing = failure?.line ? stepAtLine(checked, failure.line) : undefined;

  // A click on an error's line asks for the step that the line came from.
  const wanted = useEditors((editors) => (editors.wanted?.id === node.id ? editors.wanted : null));
  useEffect(() => {
    if (!wanted || !checked) return;
    setOpen(stepAtLine(checked, wanted.line) ?? null);
    setShowsSql(false);
    useEditors.setState({ wanted: null });
  }, [wanted, checked]);

  function add(kind: Step["kind"]) {
    const step = newStep(kind, newId());
    changeSteps((steps) => [...steps, step]);
    setOpen(step.id);
    setShowsSql(false);
  }

  const kinds = (
    <Menu className="steps-kinds">
      <KindItems onPick={add} />
    </Menu>
  );
  const cannotAdd =
    (readOnly && "You can't edit these steps.") ||
    (stepList.steps.length >= MAX_STEPS && `A node has at most ${MAX_STEPS} steps.`);
  return (
    <DraftFrame id={node.id} field="recipe" language="text">
      <div className="steps" role="form" aria-label={`Steps of ${node.name}`} aria-busy={isBehind}>
        <div className="steps-bar row">
          <fieldset className="row grow" disabled={readOnly}>
            <span className="muted">From</span>
            <InputField
              label="First input"
              node={node}
              value={stepList.source}
              onChange={(source) => change(() => ({ source }))}
            />
          </fieldset>
          <Popover content={kinds} placement="bottom-end" animation="minimal" arrow={false} disabled={!!cannotAdd}>
            <GuardedButton size="small" icon="plus" text="Add step" whyNot={cannotAdd} />
          </Popover>
          <Button
            size="small"
            variant="minimal"
            icon="code"
            text="SQL"
            active={showsSql}
            onClick={() => setShowsSql(!showsSql)}
          />
        </div>
        {error && <Note>The steps could not be checked. {errorMessage(error)}</Note>}
        {showsSql ? (
          checked && <Sql node={node} checked={checked} readOnly={readOnly} />
        ) : (
          <div className="steps-list">
            {checked && <InputNotes checked={checked} source={stepList.source} isBehind={isBehind} />}
            <ol>
              {stepList.steps.map(({ id }, at) => (
                <StepCard
                  key={id}
                  node={node}
                  editor={editor}
                  at={at}
                  checked={checked}
                  failure={id === failing ? failure?.message : undefined}
                  isOpen={id === open}
                  onOpen={setOpen}
                />
              ))}
            </ol>
            <ResultNote columns={checked?.result.columns} isEmpty={!stepList.steps.length} />
          </div>
        )}
      </div>
    </DraftFrame>
  );
}

const Note = ({ children }: { children: ReactNode }) => (
  <div className="step-problem" data-severity="warning" role="note">
    <Icon icon="info-sign" size={12} />
    <span className="grow">{children}</span>
  </div>
);

function InputNotes({
  checked: { inputs },
  source,
  isBehind,
}: {
  checked: Checked;
  source: string;
  isBehind: boolean;
}) {
  if (!source) return <Note>Choose the node that the first step reads.</Note>;
  if (!isBehind && !(source in inputs))
    return <Note>{source} is not connected to this node. Choose another input.</Note>;
  return Object.entries(inputs).map(([alias, { columns, is_old }]) =>
    !columns ? (
      <Note key={alias}>The columns of {alias} are unknown until it has a result, so their names are not checked.</Note>
    ) : (
      is_old && <Note key={alias}>The columns of {alias} are those of an old result, and may have changed.</Note>
    ),
  );
}

function ResultNote({ columns, isEmpty }: { columns?: Checked["result"]["columns"]; isEmpty: boolean }) {
  if (isEmpty) return <p className="muted">No steps yet. Add one to filter, join or sum up the input.</p>;
  if (!columns) return null;
  const listed = columns.map(({ name, type }) => (type ? `${name}: ${type}` : name));
  return (
    <p className="muted ellipsis" title={listed.join("\n")}>
      Gives {countOf(columns.length, "column")}: {columns.map(({ name }) => name).join(", ")}
    </p>
  );
}

function Sql({ node, checked: { sql, problem }, readOnly }: { node: Node; checked: Checked; readOnly: boolean }) {
  const session = useSession();
  async function convert() {
    const made = (await session.edit({ op: "convert_to_sql", id: node.id }))?.made;
    if (made)
      showToast({
        message: `${node.name} is a SQL node now.`,
        action: { text: "Undo", onClick: () => session.undo(made) },
      });
  }
  if (problem) {
    return (
      <div className="steps-list">
        <Note>There is no SQL until the steps are filled in. {problem}</Note>
      </div>
    );
  }
  return (
    <>
      <div className="steps-sql">
        <CodeEditor readOnly value={sql} language="sql" label={`SQL of ${node.name}`} />
      </div>
      <div className="steps-bar steps-foot row">
        <Button size="small" text="Convert to SQL node" disabled={readOnly} onClick={convert} />
        <Button size="small" variant="minimal" icon="duplicate" text="Copy" onClick={() => copyText(sql)} />
      </div>
    </>
  );
}
