import { Button, Icon } from "@blueprintjs/core";
import { useState } from "react";
import { Link } from "react-router";

import { CodeEditor } from "../code/CodeEditor";
import { useColumns } from "../editor/ColumnList";
import { useEditors } from "../editor/requests";
import { makerId, readableNodes } from "../nodes/outputs";
import { urlOf } from "../resources/kinds";
import { openDialog } from "../ui/dialogs";
import { GuardedButton } from "../ui/GuardedButton";
import { useSession, useWorkbook } from "../workbook-state/context";
import { whyNotTryEdit, type Node } from "../workbook-state/types";
import { type Setting, titleOf, useTemplate } from "./api";
import { ChoiceField, ValueField } from "./fields";
import { entriesOf, type Entry, familyOf, nodeFor, pinOf } from "./instance";
import "./templates.css";
import { UpdateDialog } from "./UpdateDialog";
import { useUnsent } from "./useUnsent";

/** This is the Logic tab of a node that came from a template. */
export function InstanceForm({ node }: { node: Node }) {
  const session = useSession();
  const pin = pinOf(node);
  const nodes = useWorkbook((state) => state.nodes);
  const cannotEdit = useWorkbook(whyNotTryEdit);
  const readOnly = Boolean(cannotEdit);
  const [wantsCode, setWantsCode] = useState(false);
  const [showsGroup, setShowsGroup] = useState(false);
  // A click on an error's line asks for the code.
  const showsCode = useEditors((editors) => editors.wanted?.id === node.id) || wantsCode;
  const family = familyOf(Object.values(nodes), node);
  const entries = entriesOf(family, showsGroup ? family : [node]);
  const found = useTemplate(pin.id);
  const latest = found.isError ? undefined : found.data;
  const isFile = latest && latest.author !== null;

  function toggleView() {
    setWantsCode(!showsCode);
    useEditors.setState({ wanted: null });
  }

  return (
    <div className="template-instance">
      <div className="template-bar row">
        <Icon icon="cube" size={14} color="var(--muted)" />
        <span className="grow ellipsis" title={latest?.content.description}>
          {isFile ? <Link to={urlOf({ id: pin.id, kind: "template" })}>{latest.title}</Link> : pin.title}
          <span className="muted"> v{pin.version}</span>
        </span>
        {latest && latest.version > pin.version && !readOnly && (
          <Button
            size="small"
            intent="primary"
            variant="outlined"
            text={`Update to v${latest.version}…`}
            onClick={() => openDialog(<UpdateDialog session={session} family={family} latest={latest} />)}
          />
        )}
        {family.length > 1 && !showsCode && (
          <Button
            size="small"
            variant="minimal"
            text="View Group"
            active={showsGroup}
            onClick={() => setShowsGroup(!showsGroup)}
          />
        )}
        <Button
          size="small"
          variant="minimal"
          icon={showsCode ? "form" : "code"}
          text="Toggle View"
          onClick={toggleView}
        />
      </div>
      {showsCode ? (
        <>
          <div className="template-code">
            <CodeEditor readOnly value={node.code} language={pin.step.language} label={`Code of ${node.name}`} />
          </div>
          <div className="template-bar row">
            <span className="grow muted">This code follows the form.</span>
            <GuardedButton
              size="small"
              text="Convert to code"
              whyNot={cannotEdit}
              onClick={() => session.edit({ op: "detach_template", id: node.id })}
            />
          </div>
        </>
      ) : (
        <div className="template-form" role="form" aria-label={`Parameters of ${node.name}`}>
          {entries.map((entry) => (
            <Field key={entry.parameter.name} entry={entry} family={family} node={node} disabled={readOnly} />
          ))}
          {!entries.length && <span className="muted">It has no parameters.</span>}
        </div>
      )}
    </div>
  );
}

function Field({ entry, family, node, disabled }: { entry: Entry; family: Node[]; node: Node; disabled: boolean }) {
  const session = useSession();
  const { parameter, users } = entry;
  const nodes = useWorkbook((state) => state.nodes);
  const source = nodeFor(family, parameter.source);
  const known = useColumns(source ? [source] : []);
  const columns = source ? known?.[source] : undefined;
  // The value that was sent is shown until the server has answered, so that quick picks add up.
  const [sent, setSent] = useState<{ value: Setting }>();
  const { value } = sent ?? entry;

  async function send(value: Setting) {
    const sending = { value };
    setSent(sending);
    const edited = await session.edit({ op: "fill_template", id: node.id, values: { [parameter.name]: value } });
    setSent((last) => (last === sending ? undefined : last));
    return edited !== null;
  }
  const unsent = useUnsent(node.id, entry, send);

  const field = { label: titleOf(parameter), disabled, onChange: unsent.onChange };
  const has = (name: unknown) => columns!.some((column) => column.name.toLowerCase() === String(name).toLowerCase());
  const unknown = columns ? [value ?? []].flat().filter((name) => !has(name)) : [];
  const parents = readableNodes(nodes).filter(({ id }) => ![node, ...users].includes(nodes[makerId(nodes, id)]));
  return (
    <>
      <span className="template-label row">
        <span className="ellipsis" title={field.label}>
          {field.label}
        </span>
        {value === null && <Icon icon="dot" size={12} intent="warning" htmlTitle="Needs a value" />}
        {users.length > 1 && (
          <Icon icon="link" size={12} htmlTitle={`Shared by ${users.map(({ name }) => name).join(", ")}`} />
        )}
      </span>
      <div onInput={unsent.onInput}>
        {parameter.type === "dataset" ? (
          <ChoiceField
            {...field}
            value={value as string | null}
            options={parents.map(({ id, name }) => ({ value: id, label: name }))}
          />
        ) : (
          <ValueField {...field} parameter={parameter} value={value} columns={columns} />
        )}
        {unsent.left !== undefined && (
          <small className="template-warning row">
            <span className="grow">You typed “{unsent.left}” here, which is not saved.</span>
            <Button size="small" text="Use it" disabled={disabled} onClick={unsent.apply} />
            <Button size="small" text="Discard" onClick={unsent.discard} />
          </small>
        )}
        {unknown.length > 0 && (
          <small className="template-warning">
            The last result of {nodes[source!]?.name} has no {unknown.join(", ")}.
          </small>
        )}
      </div>
    </>
  );
}
