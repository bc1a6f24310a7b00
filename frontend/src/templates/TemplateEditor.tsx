import { Button, Checkbox, Menu, MenuItem, Tab, Tabs, TextArea } from "@blueprintjs/core";
import type { EditorView } from "@codemirror/view";
import { type ReactNode, useRef, useState } from "react";

import { CodeEditor } from "../code/CodeEditor";
import { LANGUAGE_NAMES } from "../code/languageNames";
import { describeWrite, modeOf } from "../nodes/writeModes";
import { Popover } from "../ui/Popover";
import type { Content, Step } from "./api";
import { blankParameter, freeName, tablesOf, withNewParameter, withPlaceholder, withStep } from "./authoring";
import { WordsField } from "./fields";
import { ParameterCard } from "./ParameterCard";
import "./templates.css";

interface Props {
  content: Content;
  onChange: (content: Content) => void;
  readOnly?: boolean;
  /** The children are shown above the description. */
  children?: ReactNode;
}

/** Shows a template's code beside its parameters, and fills its parent. */
export function TemplateEditor({ content, onChange, readOnly = false, children }: Props) {
  const view = useRef<EditorView>(null);
  const [wanted, setAt] = useState(0);
  const [wantsGlobals, setWantsGlobals] = useState(false);
  const at = Math.min(wanted, content.steps.length - 1);
  const step = content.steps[at];
  const showsGlobals = wantsGlobals && step.language !== "sql";
  const change = (changes: Partial<Step>) => onChange(withStep(content, at, changes));
  const insertable = content.parameters.filter(({ type }) => type !== "dataset");
  const fixed = readOnly || showsGlobals;

  /** The selection is dropped, since what would remain of it is a part of the placeholder. */
  function takeSelection() {
    const { from, to } = view.current!.state.selection.main;
    view.current!.dispatch({ selection: { anchor: from } });
    return { from, to };
  }

  function toggleInput(source: string) {
    const others = step.inputs.filter((input) => input.source !== source);
    change({
      inputs: others.length < step.inputs.length ? others : [...others, { alias: source, source, type: "spark" }],
    });
  }

  function addDataset() {
    const parameter = { ...blankParameter(freeName(content, "dataset")), type: "dataset" as const };
    onChange({ ...content, parameters: [...content.parameters, parameter] });
  }

  return (
    <div className="template-editor">
      <div className="template-source">
        <div className="template-bar row">
          <Tabs className="grow" animate={false} selectedTabId={at} onChange={(id) => setAt(Number(id))}>
            {content.steps.map(({ name }, id) => (
              <Tab key={id} id={id} title={name} />
            ))}
          </Tabs>
          <Button
            size="small"
            icon="plus"
            text="Add new parameter"
            title="In the place of the highlighted code"
            disabled={fixed}
            onClick={() => onChange(withNewParameter(content, at, takeSelection()))}
          />
          <Popover
            animation="minimal"
            arrow={false}
            placement="bottom-end"
            disabled={fixed || !insertable.length}
            content={
              <Menu size="small">
                {insertable.map(({ name }) => (
                  <MenuItem
                    key={name}
                    text={name}
                    onClick={() => onChange(withPlaceholder(content, at, takeSelection(), name))}
                  />
                ))}
              </Menu>
            }
          >
            <Button
              size="small"
              endIcon="caret-down"
              text="Use parameter"
              title="Nodes that use one parameter share its value"
              disabled={fixed || !insertable.length}
            />
          </Popover>
        </div>
        <div className="template-code">
          <CodeEditor
            key={`${at} ${showsGlobals}`}
            ref={view}
            label={showsGlobals ? "Global code of the template" : `Template code of ${step.name}`}
            language={step.language}
            readOnly={readOnly}
            value={showsGlobals ? step.global_code : step.code}
            onChange={(text) => change(showsGlobals ? { global_code: text } : { code: text })}
          />
        </div>
        <div className="template-bar row template-tags">
          <span className="muted">
            {LANGUAGE_NAMES[step.language]}
            {tablesOf(content, at).length > 0 && ", reads"}
          </span>
          {tablesOf(content, at).map((source) => {
            const input = step.inputs.find((other) => other.source === source);
            const label = input && input.alias !== source ? `${source} as ${input.alias}` : source;
            return (
              <Checkbox
                key={source}
                label={label}
                checked={Boolean(input)}
                disabled={readOnly}
                onChange={() => toggleInput(source)}
              />
            );
          })}
          <span className="grow" />
          {modeOf(step.write) !== "replace" && <span className="muted">Starts as: {describeWrite(step.write)}</span>}
          {step.reads_outside && <span className="muted">Reads outside data</span>}
          {step.outputs.length ? (
            <span className="muted">Outputs: {step.outputs.map(({ key }) => key).join(", ")}</span>
          ) : (
            <Checkbox
              label="Save as dataset"
              checked={step.saved}
              disabled={readOnly}
              onChange={() => change({ saved: !step.saved })}
            />
          )}
          {step.language !== "sql" && (
            <Button
              size="small"
              variant="minimal"
              text="Global code"
              active={showsGlobals}
              onClick={() => setWantsGlobals(!showsGlobals)}
            />
          )}
        </div>
      </div>
      <div className="template-details">
        {children}
        <h6>Description</h6>
        <TextArea
          fill
          aria-label="Description"
          maxLength={10_000}
          disabled={readOnly}
          value={content.description}
          onChange={({ target }) => onChange({ ...content, description: target.value })}
        />
        <h6>Tags</h6>
        <WordsField
          label="Tags"
          disabled={readOnly}
          value={content.tags}
          onChange={(tags) => onChange({ ...content, tags })}
        />
        <div className="row">
          <h6 className="grow">Parameters</h6>
          <Button size="small" variant="minimal" icon="plus" text="Dataset" disabled={readOnly} onClick={addDataset} />
        </div>
        {content.parameters.map((_, index) => (
          <ParameterCard key={index} content={content} at={index} disabled={readOnly} onChange={onChange} />
        ))}
        {!insertable.length && (
          <span className="muted">Highlight a value in the code, and press “Add new parameter”.</span>
        )}
      </div>
    </div>
  );
}
