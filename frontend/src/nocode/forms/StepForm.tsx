import type { ComponentType } from "react";

import type { Step } from "../../nodes/steps/stepList";
import { CastForm, ComputeForm, DropForm, FillForm, RenameForm, SelectForm } from "./columns";
import { type FormProps, type Surroundings, SurroundingsContext } from "./fields";
import { DeduplicateForm, FilterForm, LimitForm, SortForm } from "./rows";
import { AggregateForm, PivotForm, WindowForm } from "./summaries";
import { JoinForm, UnionForm } from "./tables";

const FORMS: { [K in Step["kind"]]: ComponentType<FormProps<K>> } = {
  select: SelectForm,
  drop: DropForm,
  rename: RenameForm,
  cast: CastForm,
  compute: ComputeForm,
  fill: FillForm,
  filter: FilterForm,
  sort: SortForm,
  deduplicate: DeduplicateForm,
  limit: LimitForm,
  join: JoinForm,
  union: UnionForm,
  aggregate: AggregateForm,
  window: WindowForm,
  pivot: PivotForm,
};

export function StepForm({ step, set, ...surroundings }: FormProps<Step["kind"]> & Surroundings) {
  const Form = FORMS[step.kind] as ComponentType<FormProps<Step["kind"]>>;
  return (
    <SurroundingsContext value={surroundings}>
      <fieldset className="step-form" disabled={surroundings.readOnly}>
        <Form step={step} set={set} />
      </fieldset>
    </SurroundingsContext>
  );
}
