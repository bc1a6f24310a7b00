import { Button, Callout, Checkbox, Radio, RadioGroup } from "@blueprintjs/core";
import { useState } from "react";
import { useShallow } from "zustand/shallow";

import { useColumns } from "../../editor/ColumnList";
import {
  describeWrite,
  grows,
  isStored,
  type Mode,
  modeOf,
  MODES,
  savedBy,
  takesNewRows,
} from "../../nodes/writeModes";
import { GuardedButton } from "../../ui/GuardedButton";
import { ManyField } from "../../ui/pickers";
import { Popover } from "../../ui/Popover";
import { useSession, useWorkbook } from "../../workbook-state/context";
import type { Edit, Node } from "../../workbook-state/types";
import { setRows, takeNewRows } from "./choices";
import "./modes.css";

/** Shows how a node that writes datasets does so, and opens the form that changes it. */
export function WriteMode({ node }: { node: Node }) {
  const saved = useWorkbook(useShallow((state) => savedBy(state, node).map(({ id }) => id)));
  const cannotEdit = useWorkbook((state) => state.info?.cannot_edit);
  const [isOpen, setOpen] = useState(false);
  if (!saved.length) return null;
  const words = describeWrite(node.write);
  // The form starts again if someone else changes what it shows.
  const shown = JSON.stringify([node.write, node.inputs]);
  return (
    <Popover
      animation="minimal"
      arrow={false}
      placement="bottom-end"
      isOpen={isOpen}
      onInteraction={setOpen}
      disabled={Boolean(cannotEdit)}
      content={<Form key={shown} node={node} saved={saved} onDone={() => setOpen(false)} />}
    >
      <GuardedButton
        size="small"
        variant="minimal"
        className="write-mode"
        ellipsizeText
        icon={MODES[modeOf(node.write)].icon}
        endIcon="caret-down"
        text={words}
        title={words}
        aria-label={`Write mode: ${words}`}
        whyNot={cannotEdit}
      />
    </Popover>
  );
}

function Form({ node, saved, onDone }: { node: Node; saved: string[]; onDone: () => void }) {
  const session = useSession();
  const nodes = useWorkbook((state) => state.nodes);
  const growing = useWorkbook(useShallow((state) => node.inputs.filter(({ source }) => grows(state, source))));
  const [mode, setMode] = useState(modeOf(node.write));
  const [key, setKey] = useState(node.write.key ?? []);
  const [ticked, setTicked] = useState<string[]>();
  const present = node.inputs.filter(({ rows }) => rows === "new");
  // With several inputs that grow, only the user knows which is the stream and which is looked up.
  const isSuggested = mode !== "replace" && mode !== modeOf(node.write) && !takesNewRows(node) && growing.length === 1;
  const onlyNew = ticked ?? (isSuggested ? growing : present).map(({ alias }) => alias);

  async function apply() {
    const edges = node.inputs.flatMap((edge): Edit[] => {
      if (onlyNew.includes(edge.alias)) return edge.rows === "new" ? [] : takeNewRows(session.state, node, edge);
      return edge.rows === "new" ? [setRows(node, edge, "all")] : [];
    });
    const write = { mode, key: mode === "merge" ? key : [] };
    if (await session.edit({ op: "update", ids: [node.id], write }, ...edges)) onDone();
  }

  return (
    <div className="write-form" role="group" aria-label="Write mode">
      <RadioGroup selectedValue={mode} onChange={(event) => setMode(event.currentTarget.value as Mode)}>
        {Object.entries(MODES).map(([value, { label, hint }]) => (
          <Radio key={value} value={value}>
            {label}
            <div className="muted">{hint}</div>
          </Radio>
        ))}
      </RadioGroup>
      {mode === "merge" && <KeyPicker node={node} saved={saved} value={key} onChange={setKey} />}
      {(mode !== "replace" || present.length > 0) && node.inputs.length > 0 && (
        <div className="write-inputs">
          {node.inputs.map(({ alias, source, rows }) => (
            <Checkbox
              key={alias}
              checked={onlyNew.includes(alias)}
              onChange={({ target }) =>
                setTicked(target.checked ? [...onlyNew, alias] : onlyNew.filter((other) => other !== alias))
              }
            >
              Read only the new rows of <b>{alias}</b>
              {rows !== "new" && !isStored(nodes[source]) && <div className="muted">This saves it as a dataset.</div>}
            </Checkbox>
          ))}
        </div>
      )}
      {mode === "append" && node.inputs.length > 0 && !onlyNew.length && (
        <Callout compact intent={growing.length ? "warning" : "none"}>
          {growing.length
            ? `${growing[0].alias} grows, so each run would append its earlier rows again.`
            : "Each run appends all rows of its inputs. That suits an input that is replaced each time. If one grows, read only its new rows."}
        </Callout>
      )}
      <div className="row">
        <span className="grow" />
        <Button text="Cancel" onClick={onDone} />
        <GuardedButton
          intent="primary"
          text="Apply"
          whyNot={mode === "merge" && !key.length && "Choose at least one key column."}
          onClick={apply}
        />
      </div>
    </div>
  );
}

/** Offers the columns that all the node's datasets have. Before its first run, its inputs' columns are the best guess. */
function KeyPicker(props: { node: Node; saved: string[]; value: string[]; onChange: (key: string[]) => void }) {
  const { node, saved, ...field } = props;
  const sources = node.inputs.map(({ source }) => source);
  const columns = useColumns([...saved, ...sources]) ?? {};
  const own = saved.flatMap((id) => (columns[id] ? [columns[id]] : []));
  const found = own.length
    ? own[0].filter(({ name }) => own.every((table) => table.some((column) => column.name === name)))
    : sources.flatMap((id) => columns[id] ?? []);
  const known = [...new Map(found.map((column) => [column.name, column])).values()];
  return <ManyField open label="Key columns" placeholder="Key columns…" known={known} {...field} />;
}
