import { Button, Checkbox, InputGroup } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";

import { api } from "../../api/client";
import { GuardedButton } from "../../ui/GuardedButton";
import { LeavingGuard } from "../../ui/LeavingGuard";
import { Refusal } from "../../ui/Refusal";
import { WordsInput } from "../../ui/WordsInput";
import { type Action, at, type ObjectType, refresh } from "../api";
import { Choose, ChooseType } from "../inputs";
import { ConditionFields, Remove, RuleFields } from "./fields";
import { type Form, NEW_CONDITION, type Parameter, takesObjects, withParameter } from "./form";

const TYPES = {
  string: "Text",
  bigint: "Whole number",
  double: "Number",
  boolean: "True or false",
  date: "Date",
  timestamp: "Timestamp",
  object: "One object",
  objects: "Several objects",
};

export function ActionBuilder({ type, action, onClose }: { type: ObjectType; action?: Action; onClose: () => void }) {
  const [form, setForm] = useState<Form>({
    name: "",
    description: "",
    parameters: [{ name: type.name, type: "objects", object_type: type.id }],
    rules: [{ kind: "modify", parameter: type.name }],
    criteria: [],
    ...action?.form,
  });
  const [grants, setGrants] = useState({ users: action?.users ?? [], groups: action?.groups ?? [] });
  const [initial] = useState(() => JSON.stringify([form, grants]));
  const saving = useMutation({
    async mutationFn() {
      const body = { form, ...grants };
      if (action) await api.PUT("/api/actions/{id}", { ...at(action.id), body: { ...body, version: action.version } });
      else await api.POST("/api/object-types/{id}/actions", { ...at(type.id), body });
      await refresh();
    },
    onSuccess: onClose,
    meta: { showsItsOwnError: true },
  });
  const { parameters, rules, criteria } = form;
  const set = (to: Partial<Form>) => setForm({ ...form, ...to });

  return (
    <div className="objects-builder" role="form" aria-label="Action">
      <LeavingGuard isChanged={JSON.stringify([form, grants]) !== initial}>
        Your changes to this action are not saved.
      </LeavingGuard>
      <div className="row">
        <InputGroup
          autoFocus
          aria-label="Action name"
          placeholder="Name"
          value={form.name}
          onValueChange={(name) => set({ name })}
        />
        <InputGroup
          className="grow"
          aria-label="Description"
          placeholder="Description"
          value={form.description}
          onValueChange={(description) => set({ description })}
        />
      </div>
      <Part
        title="Parameters"
        noun="parameter"
        onAdd={() => set({ parameters: [...parameters, { name: `Parameter ${parameters.length + 1}` }] })}
      >
        {parameters.map((parameter, index) => (
          <div key={index} className="row" role="group" aria-label={`Parameter ${index + 1}`}>
            <ParameterFields
              parameter={parameter}
              all={parameters}
              onChange={(to) => setForm(withParameter(form, index, to))}
            />
            <Remove onClick={() => set({ parameters: parameters.toSpliced(index, 1) })} />
          </div>
        ))}
      </Part>
      <Part title="Rules, in order" noun="rule" onAdd={() => set({ rules: [...rules, { kind: "modify" }] })}>
        {rules.map((rule, index) => (
          <div key={index} className="objects-card" role="group" aria-label={`Rule ${index + 1}`}>
            <RuleFields
              rule={rule}
              parameters={parameters}
              onChange={(to) => set({ rules: to ? rules.with(index, to) : rules.toSpliced(index, 1) })}
            />
          </div>
        ))}
      </Part>
      <Part
        title="Submission criteria"
        noun="criterion"
        onAdd={() => set({ criteria: [...criteria, { condition: NEW_CONDITION, message: "" }] })}
      >
        {criteria.map((criterion, index) => (
          <div key={index} className="objects-card" role="group" aria-label={`Criterion ${index + 1}`}>
            <ConditionFields
              condition={criterion.condition}
              parameters={parameters}
              onChange={(condition) =>
                set({
                  criteria: condition
                    ? criteria.with(index, { ...criterion, condition })
                    : criteria.toSpliced(index, 1),
                })
              }
            />
            <InputGroup
              aria-label="Message"
              placeholder="What the user is told if it does not hold"
              value={criterion.message}
              onValueChange={(message) => set({ criteria: criteria.with(index, { ...criterion, message }) })}
            />
          </div>
        ))}
      </Part>
      <section>
        <h4>Who may submit it, besides editors</h4>
        {type.role === "owner" ? (
          <div className="row">
            {(["users", "groups"] as const).map((kind) => (
              <Names
                key={kind}
                label={kind === "users" ? "Users" : "Groups"}
                names={grants[kind]}
                onChange={(names) => setGrants({ ...grants, [kind]: names })}
              />
            ))}
          </div>
        ) : (
          <span className="muted">Only an owner can grant an action.</span>
        )}
      </section>
      <Refusal error={saving.error} />
      <div className="row">
        <span className="grow" />
        <Button text="Cancel" onClick={onClose} />
        <GuardedButton
          intent="primary"
          text="Save action"
          whyNot={(!form.name.trim() && "Enter a name.") || (!rules.length && "Add a rule.")}
          loading={saving.isPending}
          onClick={() => saving.mutate()}
        />
      </div>
    </div>
  );
}

const Part = ({
  title,
  noun,
  onAdd,
  children,
}: {
  title: string;
  noun: string;
  onAdd: () => void;
  children: ReactNode;
}) => (
  <section>
    <h4 className="row">
      <span className="grow">{title}</span>
      <Button variant="minimal" size="small" icon="plus" text={`Add ${noun}`} onClick={onAdd} />
    </h4>
    {children}
  </section>
);

const Names = ({ label, names, onChange }: { label: string; names: string[]; onChange: (names: string[]) => void }) => (
  <WordsInput
    className="grow"
    label={label}
    placeholder={label}
    separator={/[,\r\n]/}
    words={names}
    onChange={onChange}
  />
);

interface ParameterProps {
  parameter: Parameter;
  all: Parameter[];
  onChange: (parameter: Parameter) => void;
}

function ParameterFields({ parameter, all, onChange }: ParameterProps) {
  const set = (to: Partial<Parameter>) => onChange({ ...parameter, ...to });
  // Rules follow each keystroke, so a name that is taken stays here. Otherwise they would end up with its parameter.
  const [refused, setRefused] = useState<string>();

  function rename(name: string) {
    const isFree = name && all.every((other) => other === parameter || other.name !== name);
    setRefused(isFree ? undefined : name);
    if (isFree) set({ name });
  }

  return (
    <>
      <InputGroup
        aria-label="Name"
        intent={refused === undefined ? "none" : "danger"}
        value={refused ?? parameter.name}
        onValueChange={rename}
        onBlur={() => setRefused(undefined)}
      />
      <Choose label="Type" options={TYPES} value={parameter.type ?? "string"} onChange={(type) => set({ type })} />
      {takesObjects(parameter) ? (
        <span className="grow">
          <ChooseType
            label="Object type"
            value={parameter.object_type}
            onChange={(id) => set({ object_type: id || null })}
          />
        </span>
      ) : (
        <Names
          label="Choices, if it is limited to some"
          names={parameter.choices ?? []}
          onChange={(choices) => set({ choices })}
        />
      )}
      <Checkbox
        label="Required"
        checked={parameter.required ?? true}
        onChange={({ target }) => set({ required: target.checked })}
      />
    </>
  );
}
