import { Button, Icon, Menu, MenuDivider, MenuItem } from "@blueprintjs/core";
import { type DragEvent, type KeyboardEvent, useEffect, useRef, useState } from "react";

import type { Schemas } from "../api/client";
import { MAX_STEPS, moved, newStep, type Step, STEP_KINDS } from "../nodes/steps/stepList";
import { linesOf } from "../nodes/steps/wording";
import { GuardedButton } from "../ui/GuardedButton";
import { Popover } from "../ui/Popover";
import { showToast } from "../ui/toast";
import { useSession, useWorkbook } from "../workbook-state/context";
import { newId, type Node } from "../workbook-state/types";
import { StepForm } from "./forms/StepForm";
import { KindItems } from "./KindItems";
import { closePreview, previewStep, useStepPreview } from "./previews";
import type { StepListEditor } from "./useStepList";

const DRAGGED = "application/x-flintbook-step";
const PROBLEM_ICONS = { unfinished: "edit", error: "error", warning: "warning-sign" } as const;

interface Props {
  node: Node;
  editor: StepListEditor;
  at: number;
  checked?: Schemas["CheckedStepList"];
  /** This is the last run's error, if it points at this step. */
  failure?: string;
  isOpen: boolean;
  onOpen: (id: string | null) => void;
}

export function StepCard({ node, editor, at, checked, failure, isOpen, onOpen }: Props) {
  const session = useSession();
  const { stepList, readOnly, changeSteps } = editor;
  const step = stepList.steps[at];
  const { label, icon } = STEP_KINDS[step.kind];
  const own = checked?.steps.find(({ id }) => id === step.id);
  const problems = [...(own?.problems ?? [])];
  if (failure && problems.every(({ severity }) => severity === "warning"))
    problems.push({ severity: "error", message: failure });
  const isPreviewed = useStepPreview(node)?.step === step.id;
  const cannotRun = useWorkbook((state) => state.info?.cannot_run);
  const [isDropTarget, setDropTarget] = useState(false);
  const card = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (isOpen) card.current!.scrollIntoView({ block: "nearest" });
  }, [isOpen]);

  const set = (changes: Partial<Step>) =>
    changeSteps((steps) => steps.map((each) => (each.id === step.id ? ({ ...each, ...changes } as Step) : each)));
  const move = (id: string, to: number) => changeSteps((steps) => moved(steps, id, to));

  function insert(added: Step, place: number) {
    changeSteps((steps) => (steps.some(({ id }) => id === added.id) ? steps : steps.toSpliced(place, 0, added)));
    onOpen(added.id);
  }

  function remove() {
    changeSteps((steps) => steps.filter(({ id }) => id !== step.id));
    showToast({
      message: `Deleted step ${at + 1}, ${label}.`,
      action: { text: "Undo", onClick: () => insert(step, at) },
    });
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    const by = event.altKey && { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    move(step.id, at + by);
  }

  function onDrag(event: DragEvent) {
    if (!event.dataTransfer.types.includes(DRAGGED)) return;
    event.preventDefault();
    setDropTarget(event.type === "dragover");
    if (event.type === "drop") move(event.dataTransfer.getData(DRAGGED), at);
  }

  const isFull = stepList.steps.length >= MAX_STEPS;
  const menu = (
    <Menu>
      <MenuItem icon="arrow-up" text="Move up" disabled={at === 0} onClick={() => move(step.id, at - 1)} />
      <MenuItem
        icon="arrow-down"
        text="Move down"
        disabled={step === stepList.steps.at(-1)}
        onClick={() => move(step.id, at + 1)}
      />
      <MenuDivider />
      <MenuItem icon="plus" text="Insert before" disabled={isFull}>
        <KindItems onPick={(kind) => insert(newStep(kind, newId()), at)} />
      </MenuItem>
      <MenuItem
        icon="duplicate"
        text="Duplicate"
        disabled={isFull}
        onClick={() => insert({ ...step, id: newId() }, at + 1)}
      />
      <MenuItem
        icon="power"
        text={step.enabled ? "Turn off" : "Turn on"}
        onClick={() => set({ enabled: !step.enabled })}
      />
      <MenuDivider />
      <MenuItem icon="trash" intent="danger" text="Delete" onClick={remove} />
    </Menu>
  );
  const summary = step.enabled ? linesOf(step).join(" · ") : "Turned off";
  return (
    <li
      ref={card}
      className="step"
      aria-label={`Step ${at + 1}: ${label}`}
      data-enabled={step.enabled}
      data-previewed={isPreviewed}
      data-dragged-over={isDropTarget}
      data-failing={problems.some(({ severity }) => severity === "error")}
      onDragOver={onDrag}
      onDragLeave={onDrag}
      onDrop={onDrag}
    >
      <header className="row">
        <button
          className="step-title row grow"
          aria-expanded={isOpen}
          draggable={!readOnly}
          onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAGGED, step.id)}
          onClick={() => onOpen(isOpen ? null : step.id)}
          onKeyDown={onKeyDown}
        >
          <span className="step-number muted">{at + 1}</span>
          <Icon icon={icon} size={14} />
          <b>{label}</b>
          <span className="grow ellipsis muted" title={summary}>
            {summary}
          </span>
        </button>
        <GuardedButton
          size="small"
          variant="minimal"
          icon="eye-open"
          aria-label="Preview this step"
          title="Preview this step"
          active={isPreviewed}
          whyNot={cannotRun}
          onClick={() => (isPreviewed ? closePreview(session, node.id) : previewStep(session, node.id, step.id))}
        />
        <Popover content={menu} placement="bottom-end" animation="minimal" arrow={false} disabled={readOnly}>
          <Button size="small" variant="minimal" icon="more" title="More about this step" disabled={readOnly} />
        </Popover>
      </header>
      {isOpen && (
        <StepForm
          step={step}
          set={set}
          node={node}
          readOnly={readOnly}
          incoming={own?.incoming ?? undefined}
          other={("input" in step && checked?.inputs[step.input]?.columns) || undefined}
        />
      )}
      {problems.map(({ severity, message }) => (
        <div key={message} className="step-problem" data-severity={severity}>
          <Icon icon={PROBLEM_ICONS[severity]} size={12} />
          <span className="grow">{message}</span>
        </div>
      ))}
    </li>
  );
}
